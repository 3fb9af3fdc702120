add_compile_definitions(SOURCE_DIR="${PROJECT_SOURCE_DIR}")
fusec_unit_tests(fusec_frontend fusec_passes)
target_link_libraries(frontend_limits_test PRIVATE counted_allocations)
