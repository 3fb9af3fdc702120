if(FUSEC_TESTS)
  fusec_subdirectories()
endif()
