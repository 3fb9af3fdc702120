add_compile_definitions(SOURCE_DIR="${PROJECT_SOURCE_DIR}")
fusec_unit_tests(fusec_frontend fusec_passes)
