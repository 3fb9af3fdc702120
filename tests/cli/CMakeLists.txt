# Each *_test.py drives the built command. Those that need NumPy skip aloud without it, so prefer a
# Python that has it.
find_program(FUSEC_CLI_PYTHON python3)
foreach(python "${FUSEC_CLI_PYTHON}" /usr/bin/python3)
  execute_process(COMMAND "${python}" -c "import numpy" RESULT_VARIABLE failed OUTPUT_QUIET ERROR_QUIET)
  if(NOT failed)
    set(FUSEC_CLI_PYTHON "${python}")
    break()
  endif()
endforeach()
if(NOT FUSEC_CLI_PYTHON)
  message(WARNING "python3 was not found, so the tests of the command line are left out")
  return()
endif()

fusec_python_tests("${FUSEC_CLI_PYTHON}" "FUSEC=${PROJECT_BINARY_DIR}/fusec")
