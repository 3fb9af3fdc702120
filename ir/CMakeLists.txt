fusec_stage(ir DEPENDS fusec_support m)
