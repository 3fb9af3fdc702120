fusec_unit_tests(fusec_helpers fusec_ir ${CMAKE_DL_LIBS})
target_compile_definitions(helpers_test_support
                           PRIVATE AVX512_MODEL="${CMAKE_CURRENT_SOURCE_DIR}/avx512_model.h")
