fusec_unit_tests(fusec_driver)
target_compile_options(random_test_support PRIVATE -Wall -Wextra)
add_dependencies(random_test_support fusec-sim)

add_executable(random-graphs command/main.c)
target_link_libraries(random-graphs PRIVATE random_test_support)
set_target_properties(random-graphs PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}")

# The planner and the interpreter need no compiler, so they can afford many more graphs.
add_test(NAME random/planner COMMAND random-graphs --device planner --count 300)
add_test(NAME random/interpreter COMMAND random-graphs --device interpreter --count 60)
add_test(NAME random/cpu COMMAND random-graphs --device cpu --count 12)
add_test(NAME random/sim COMMAND random-graphs --device sim --count 12 --seed 101)
set_tests_properties(
  random/planner random/interpreter random/cpu random/sim
  PROPERTIES SKIP_RETURN_CODE 77 LABELS random
  ENVIRONMENT "FUSEC_CACHE_DIR=${PROJECT_BINARY_DIR}/test-cache")
