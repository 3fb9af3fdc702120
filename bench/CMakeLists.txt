add_executable(planning-speed EXCLUDE_FROM_ALL planning.c)
target_link_libraries(planning-speed PRIVATE fusec_frontend fusec_passes fusec_codegen)
