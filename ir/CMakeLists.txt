file(GLOB sources CONFIGURE_DEPENDS kir/*.c)
fusec_stage(ir DEPENDS fusec_support m)
target_sources(fusec_ir PRIVATE ${sources})
