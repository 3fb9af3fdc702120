# libFuzzer harnesses. Configure with clang and
#   -DFUSEC_FUZZ=ON -DFUSEC_SANITIZE=address,undefined,fuzzer-no-link
option(FUSEC_FUZZ "Build the libFuzzer harnesses" OFF)
if(NOT FUSEC_FUZZ)
  return()
endif()
if(NOT CMAKE_C_COMPILER_ID MATCHES "Clang")
  message(FATAL_ERROR "FUSEC_FUZZ needs clang: add -DCMAKE_C_COMPILER=clang")
endif()

file(GLOB harnesses CONFIGURE_DEPENDS *_fuzz.c)
foreach(harness IN LISTS harnesses)
  get_filename_component(name "${harness}" NAME_WE)
  add_executable(${name} "${harness}")
  target_link_libraries(${name} PRIVATE fusec_frontend fusec_passes fusec_files)
  target_link_options(${name} PRIVATE -fsanitize=fuzzer)
endforeach()
