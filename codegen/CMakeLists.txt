file(GLOB_RECURSE sources CONFIGURE_DEPENDS lower/*.c opt/*.c print/*.c)
fusec_stage(codegen DEPENDS fusec_ir fusec_helpers)
target_sources(fusec_codegen PRIVATE ${sources})
add_subdirectory(helpers)
