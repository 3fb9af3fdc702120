find_package(BISON 3.6 REQUIRED)
find_package(FLEX 2.6 REQUIRED)
find_package(Iconv REQUIRED)

set(generated "${CMAKE_CURRENT_BINARY_DIR}")
bison_target(parser parser.y "${generated}/parser.c" DEFINES_FILE "${generated}/parser.h"
             COMPILE_FLAGS -Wall)
flex_target(lexer lexer.l "${generated}/lexer.c")
add_flex_bison_dependency(lexer parser)

fusec_stage(frontend DEPENDS fusec_ir Iconv::Iconv)
target_sources(fusec_frontend PRIVATE ${BISON_parser_OUTPUTS} ${FLEX_lexer_OUTPUTS})
set_source_files_properties(${BISON_parser_OUTPUT_SOURCE} ${FLEX_lexer_OUTPUTS} PROPERTIES
  COMPILE_OPTIONS "-Wno-unused;-Wno-unused-parameter;-Wno-missing-prototypes;-Wno-sign-compare")
file(GLOB prelude CONFIGURE_DEPENDS prelude/*.ex)
fusec_embed_joined(fusec_frontend fusec_prelude ${prelude})
