fusec_stage(passes DEPENDS fusec_ir)
