fusec_unit_tests(fusec_driver)
target_compile_options(random_test_support PRIVATE -Wall -Wextra)
add_dependencies(random_test_support fusec-sim)

add_executable(random-graphs command/main.c)
target_link_libraries(random-graphs PRIVATE random_test_support)
set_target_properties(random-graphs PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}")

# The planner and the interpreter need no compiler, so they can afford many more graphs.
fusec_test(random/planner LABEL random COMMAND random-graphs --device planner --count 300)
fusec_test(random/interpreter LABEL random COMMAND random-graphs --device interpreter --count 60)
fusec_test(random/cpu LABEL random COMMAND random-graphs --device cpu --count 12)
fusec_test(random/sim LABEL random COMMAND random-graphs --device sim --count 12 --seed 101)
fusec_test(random/gradcheck LABEL random
           COMMAND random-graphs --gradcheck --device interpreter --device planner --count 12)
fusec_test(random/backward LABEL random
           COMMAND random-graphs --gradcheck --device cpu --device sim --fuse full --count 2 --seed 13)
# Only this checks the graph that the planner rewrites.
fusec_test(random/empty_batch LABEL random COMMAND random-graphs --device planner
           "${PROJECT_SOURCE_DIR}/tests/programs/language/matmul_over_an_empty_batch.ex")

add_executable(fusion-gain EXCLUDE_FROM_ALL "${PROJECT_SOURCE_DIR}/bench/fusion-gain.c")
target_link_libraries(fusion-gain PRIVATE random_test_support launch_records)
set_target_properties(fusion-gain PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bench")
