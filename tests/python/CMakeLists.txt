# Each *_test.py imports the package from the build tree, and skips aloud without NumPy or PyTorch.
find_program(FUSEC_TEST_PYTHON python3 DOC "A Python 3.11 or later for the package's tests, with PyTorch")
# A sanitized library cannot be loaded into a plain interpreter.
if(NOT TARGET fusec_python OR NOT FUSEC_TEST_PYTHON OR FUSEC_SANITIZE)
  message(STATUS "The tests of the Python package are left out")
  return()
endif()

file(GLOB tests CONFIGURE_DEPENDS *_test.py)
foreach(test IN LISTS tests)
  get_filename_component(name "${test}" NAME_WE)
  string(REGEX REPLACE "_test$" "" topic "${name}")
  add_test(NAME python/${topic} COMMAND "${FUSEC_TEST_PYTHON}" -B "${test}")
  set_tests_properties(
    python/${topic} PROPERTIES SKIP_RETURN_CODE 77 LABELS python ENVIRONMENT
    "PYTHONPATH=${PROJECT_BINARY_DIR}/python;FUSEC_CACHE_DIR=${PROJECT_BINARY_DIR}/test-cache")
endforeach()
