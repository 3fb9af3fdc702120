add_executable(run-program runner.c)
target_link_libraries(run-program PRIVATE random_test_support)
set_target_properties(run-program PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}")

file(GLOB programs CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" */*.ex)
foreach(program IN LISTS programs)
  string(REGEX REPLACE "\\.ex$" "" name "${program}")
  set(devices cpu sim)
  if(name MATCHES "^errors/")
    set(devices cpu)
  endif()
  foreach(device IN LISTS devices)
    add_test(NAME programs/${device}/${name}
             COMMAND run-program ${device} "${CMAKE_CURRENT_SOURCE_DIR}/${program}")
    set_tests_properties(programs/${device}/${name} PROPERTIES SKIP_RETURN_CODE 77 LABELS programs
                         ENVIRONMENT "FUSEC_CACHE_DIR=${PROJECT_BINARY_DIR}/test-cache")
  endforeach()
endforeach()
