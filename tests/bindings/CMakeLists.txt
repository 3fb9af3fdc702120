find_package(Threads REQUIRED)
include_directories("${PROJECT_SOURCE_DIR}")
fusec_unit_tests(libfusec Threads::Threads m)
add_dependencies(bindings_library_test fusec-sim)
add_dependencies(bindings_derive_test fusec-sim)
target_link_libraries(bindings_capture_test PRIVATE fusec-sim)

# This test has the library's own objects in it, so that their allocations can be intercepted.
target_sources(bindings_memory_test PRIVATE $<TARGET_OBJECTS:libfusec>)
set_property(TARGET bindings_memory_test PROPERTY LINK_LIBRARIES fusec_driver PkgConfig::CMOCKA)
target_include_directories(bindings_memory_test PRIVATE "${PROJECT_SOURCE_DIR}/bindings/c")
add_dependencies(bindings_memory_test libfusec)
target_link_libraries(bindings_memory_test PRIVATE counted_allocations)

if(FUSEC_SANITIZE)
  set(sanitize -fsanitize=${FUSEC_SANITIZE})
endif()
foreach(script export_cpu export_cuda install)
  add_test(NAME bindings/${script}
           COMMAND sh "${CMAKE_CURRENT_SOURCE_DIR}/${script}.sh" "${PROJECT_BINARY_DIR}")
  set_tests_properties(bindings/${script} PROPERTIES SKIP_RETURN_CODE 77 ENVIRONMENT
    "FUSEC_CACHE_DIR=${PROJECT_BINARY_DIR}/test-cache;SANITIZE=${sanitize}")
endforeach()

add_executable(call-cost "${PROJECT_SOURCE_DIR}/bench/call-cost.c")
target_link_libraries(call-cost PRIVATE libfusec)
set_target_properties(call-cost PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bench")

add_executable(plugin-host plugin/host.c)
target_link_libraries(plugin-host PRIVATE ${CMAKE_DL_LIBS})
add_test(NAME bindings/plugin COMMAND plugin-host $<TARGET_FILE:libfusec>)
set_tests_properties(bindings/plugin PROPERTIES
                     ENVIRONMENT "FUSEC_CACHE_DIR=${PROJECT_BINARY_DIR}/test-cache")
