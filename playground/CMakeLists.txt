# playground/build makes the playground, by way of wasm.cmake. This target is for the linters.
file(GLOB sources CONFIGURE_DEPENDS compiler/*.c)
add_library(fusec_playground OBJECT EXCLUDE_FROM_ALL ${sources})
target_link_libraries(fusec_playground PRIVATE fusec_driver)
target_compile_options(fusec_playground PRIVATE ${FUSEC_WARNINGS})
