add_executable(planning-speed EXCLUDE_FROM_ALL planning.c)
target_link_libraries(planning-speed PRIVATE fusec_frontend fusec_passes fusec_codegen)

add_executable(run-resized run-resized.c)
target_link_libraries(run-resized PRIVATE fusec_driver)
target_compile_options(run-resized PRIVATE ${FUSEC_WARNINGS})
set_target_properties(run-resized PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}"
                      EXCLUDE_FROM_ALL $<NOT:$<BOOL:${FUSEC_TESTS}>>)

add_library(launch_records STATIC EXCLUDE_FROM_ALL launch_records.c)
target_link_libraries(launch_records PUBLIC fusec_driver)

add_executable(shape-sweep EXCLUDE_FROM_ALL cliffs/main.c cliffs/map.c cliffs/measure.c)
target_link_libraries(shape-sweep PRIVATE launch_records)
target_compile_options(shape-sweep PRIVATE ${FUSEC_WARNINGS})
add_dependencies(shape-sweep fusec-sim)
# The simulator is looked for beside the program.
set_target_properties(shape-sweep PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}")
