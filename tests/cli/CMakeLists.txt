# Each *_test.py drives the built command. Those that need NumPy skip aloud without it, so prefer a
# Python that has it.
function(fusec_has_numpy result python)
  execute_process(COMMAND "${python}" -c "import numpy" RESULT_VARIABLE failed OUTPUT_QUIET ERROR_QUIET)
  if(failed)
    set(${result} FALSE PARENT_SCOPE)
  endif()
endfunction()

find_program(FUSEC_CLI_PYTHON python3)
foreach(python "${FUSEC_CLI_PYTHON}" /usr/bin/python3)
  set(usable TRUE)
  fusec_has_numpy(usable "${python}")
  if(usable)
    set(FUSEC_CLI_PYTHON "${python}")
    break()
  endif()
endforeach()
if(NOT FUSEC_CLI_PYTHON)
  message(WARNING "python3 was not found, so the tests of the command line are left out")
  return()
endif()

file(GLOB tests CONFIGURE_DEPENDS *_test.py)
foreach(test IN LISTS tests)
  get_filename_component(name "${test}" NAME_WE)
  string(REGEX REPLACE "_test$" "" topic "${name}")
  add_test(NAME cli/${topic} COMMAND "${FUSEC_CLI_PYTHON}" -B "${test}")
  set_tests_properties(
    cli/${topic} PROPERTIES SKIP_RETURN_CODE 77 LABELS cli ENVIRONMENT
    "FUSEC=${PROJECT_BINARY_DIR}/fusec;FUSEC_CACHE_DIR=${PROJECT_BINARY_DIR}/test-cache")
endforeach()
