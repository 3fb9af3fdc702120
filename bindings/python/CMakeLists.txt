# The extension keeps to Python's stable ABI, so one build serves 3.11 and every later version.
find_package(Python 3.11 COMPONENTS Interpreter Development.Module)
find_path(DLPACK_INCLUDE_DIR dlpack/dlpack.h)
if(NOT Python_FOUND OR NOT DLPACK_INCLUDE_DIR)
  set(lack "The Python package needs Python 3.11's headers and DLPack's (apt install python3-dev libdlpack-dev)")
  if(SKBUILD)
    message(FATAL_ERROR "${lack}")
  endif()
  message(STATUS "${lack}, so it is left out")
  return()
endif()

set(site "${PROJECT_BINARY_DIR}/python")
add_library(fusec_python MODULE native.c)
target_include_directories(fusec_python SYSTEM PRIVATE ${Python_INCLUDE_DIRS} "${DLPACK_INCLUDE_DIR}")
target_compile_options(fusec_python PRIVATE ${FUSEC_WARNINGS})
target_link_libraries(fusec_python PRIVATE libfusec)
set_target_properties(fusec_python PROPERTIES OUTPUT_NAME _native PREFIX "" SUFFIX .abi3.so
                      LIBRARY_OUTPUT_DIRECTORY "${site}/fusec" INSTALL_RPATH "$ORIGIN")
add_dependencies(fusec_python fusec fusec-sim)

if(SKBUILD)
  install(TARGETS fusec_python DESTINATION fusec COMPONENT python)
  install(PROGRAMS "$<TARGET_FILE:fusec>" "$<TARGET_FILE:fusec-sim>" DESTINATION fusec COMPONENT python)
  # A wheel cannot hold symbolic links.
  install(FILES "$<TARGET_FILE:libfusec>" RENAME "$<TARGET_SONAME_FILE_NAME:libfusec>"
          DESTINATION fusec COMPONENT python)
  return()
endif()

# With PYTHONPATH=build/python, the package works from the checkout as if it were installed.
file(MAKE_DIRECTORY "${site}/fusec")
file(GLOB parts CONFIGURE_DEPENDS fusec/*.py fusec/backend)
foreach(part IN LISTS parts ITEMS "${PROJECT_BINARY_DIR}/fusec")
  get_filename_component(name "${part}" NAME)
  file(CREATE_LINK "${part}" "${site}/fusec/${name}" SYMBOLIC)
endforeach()
file(WRITE "${site}/fusec.dist-info/METADATA"
     "Metadata-Version: 2.1\nName: fusec\nVersion: ${PROJECT_VERSION}\n")
file(WRITE "${site}/fusec.dist-info/entry_points.txt"
     "[torch_dynamo_backends]\nfusec = fusec.backend:default\n")
