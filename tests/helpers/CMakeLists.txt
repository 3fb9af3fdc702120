fusec_unit_tests(fusec_helpers fusec_runtime)
target_link_libraries(helpers_cuda_values_test PRIVATE fusec-sim)
target_compile_definitions(helpers_test_support
                           PRIVATE AVX512_MODEL="${CMAKE_CURRENT_SOURCE_DIR}/avx512_model.h")

# The exhaustive form of cpu_values_test. It takes too long to be a test.
add_executable(maths-sweep "${PROJECT_SOURCE_DIR}/bench/maths-sweep.c")
target_link_libraries(maths-sweep PRIVATE helpers_test_support)
set_target_properties(maths-sweep PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bench")
