fusec_stage(report DEPENDS fusec_ir PkgConfig::JANSSON m)
fusec_embed(fusec_report picture_css picture.css)
fusec_embed(fusec_report page_css page.css)
