# fusec_stage(NAME [DEPENDS libraries...]) makes the library fusec_NAME from this folder's C files.
function(fusec_stage name)
  cmake_parse_arguments(PARSE_ARGV 1 stage "" "" DEPENDS)
  file(GLOB sources CONFIGURE_DEPENDS *.c)
  add_library(fusec_${name} STATIC ${sources})
  target_include_directories(fusec_${name} PUBLIC "${PROJECT_SOURCE_DIR}")
  target_link_libraries(fusec_${name} PUBLIC ${stage_DEPENDS})
  target_compile_options(fusec_${name} PRIVATE ${FUSEC_WARNINGS})
endfunction()

# fusec_test(NAME [LABEL label] COMMAND command... [ENVIRONMENT NAME=VALUE...]) adds a test that
# keeps its kernels in the build tree, and is reported as skipped if it exits with 77.
function(fusec_test name)
  cmake_parse_arguments(PARSE_ARGV 1 test "" LABEL "COMMAND;ENVIRONMENT")
  list(APPEND test_ENVIRONMENT "FUSEC_CACHE_DIR=${PROJECT_BINARY_DIR}/test-cache")
  add_test(NAME ${name} COMMAND ${test_COMMAND})
  set_tests_properties(${name} PROPERTIES SKIP_RETURN_CODE 77 LABELS "${test_LABEL}"
                       ENVIRONMENT "${test_ENVIRONMENT}")
endfunction()

# fusec_unit_tests(libraries...) makes a cmocka test of each *_test.c in this folder. The folder's
# other C files are shared between them.
function(fusec_unit_tests)
  get_filename_component(folder "${CMAKE_CURRENT_SOURCE_DIR}" NAME)
  file(GLOB tests CONFIGURE_DEPENDS *_test.c)
  file(GLOB shared CONFIGURE_DEPENDS *.c)
  list(FILTER shared EXCLUDE REGEX "_test\\.c$")
  set(libraries ${ARGN} PkgConfig::CMOCKA)
  if(shared)
    add_library(${folder}_test_support STATIC ${shared})
    target_link_libraries(${folder}_test_support PUBLIC ${libraries})
    set(libraries ${folder}_test_support)
  endif()
  foreach(test IN LISTS tests)
    get_filename_component(name "${test}" NAME_WE)
    add_executable(${folder}_${name} "${test}")
    target_link_libraries(${folder}_${name} PRIVATE ${libraries})
    string(REGEX REPLACE "_test$" "" topic "${name}")
    fusec_test(${folder}/${topic} LABEL unit COMMAND ${folder}_${name})
  endforeach()
endfunction()

# fusec_python_tests(PYTHON [NAME=VALUE]...) runs each *_test.py in this folder, in that environment.
function(fusec_python_tests python)
  get_filename_component(folder "${CMAKE_CURRENT_SOURCE_DIR}" NAME)
  file(GLOB tests CONFIGURE_DEPENDS *_test.py)
  foreach(test IN LISTS tests)
    string(REGEX REPLACE ".*/(.*)_test\\.py$" "\\1" topic "${test}")
    fusec_test(${folder}/${topic} LABEL ${folder} COMMAND "${python}" -B "${test}" ENVIRONMENT ${ARGN})
  endforeach()
endfunction()

# Adds each folder below this one that has a CMakeLists.txt.
function(fusec_subdirectories)
  file(GLOB lists CONFIGURE_DEPENDS */CMakeLists.txt)
  foreach(list IN LISTS lists)
    get_filename_component(folder "${list}" DIRECTORY)
    add_subdirectory("${folder}")
  endforeach()
endfunction()
