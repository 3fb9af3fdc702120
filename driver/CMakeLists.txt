file(GLOB emitter CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/codegen/*.c")
if(NOT emitter)
  set_property(DIRECTORY PROPERTY EXCLUDE_FROM_ALL TRUE)
endif()
fusec_stage(driver DEPENDS fusec_frontend fusec_passes fusec_codegen fusec_runtime fusec_files
                           fusec_report)
fusec_subdirectories()
