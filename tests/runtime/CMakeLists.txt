fusec_unit_tests(fusec_runtime)
add_dependencies(runtime_test_support fusec-sim)
target_compile_definitions(runtime_test_support
                           PUBLIC BUILD_FOLDER="${PROJECT_BINARY_DIR}" SOURCE_FOLDER="${PROJECT_SOURCE_DIR}")
target_link_libraries(runtime_faults_test PRIVATE counted_allocations)

add_library(failing_nvrtc MODULE fakes/failing_nvrtc.c)
target_link_libraries(failing_nvrtc PRIVATE ${CMAKE_DL_LIBS})
set_target_properties(failing_nvrtc PROPERTIES C_VISIBILITY_PRESET default
                      LIBRARY_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}")
add_dependencies(runtime_faults_test failing_nvrtc)

find_package(OpenMP REQUIRED COMPONENTS C)
add_library(threaded_blas MODULE fakes/threaded_blas.c)
target_include_directories(threaded_blas PRIVATE "${PROJECT_SOURCE_DIR}")
target_link_libraries(threaded_blas PRIVATE OpenMP::OpenMP_C)
set_target_properties(threaded_blas PROPERTIES C_VISIBILITY_PRESET default
                      LIBRARY_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}")
add_dependencies(runtime_blas_threads_test threaded_blas)

add_library(small_gpu SHARED fakes/small_gpu.c)
target_link_libraries(small_gpu PRIVATE fusec-sim)
set_target_properties(small_gpu PROPERTIES C_VISIBILITY_PRESET default OUTPUT_NAME cuda SOVERSION 1
                      LIBRARY_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}/small-gpu")
add_dependencies(runtime_hardware_test small_gpu)

# Any library will do under this name.
add_library(other_cublas SHARED fakes/failing_nvrtc.c)
target_link_libraries(other_cublas PRIVATE ${CMAKE_DL_LIBS})
set_target_properties(other_cublas PROPERTIES OUTPUT_NAME cublas SOVERSION 12
                      LIBRARY_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}/other-cublas")
add_dependencies(runtime_cuda_test other_cublas)

add_library(traced_gpu SHARED fakes/small_gpu.c fakes/trace.c)
target_link_libraries(traced_gpu PRIVATE fusec-sim ${CMAKE_DL_LIBS})
set_target_properties(traced_gpu PROPERTIES C_VISIBILITY_PRESET default OUTPUT_NAME cuda SOVERSION 1
                      LIBRARY_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}/traced-gpu")
add_dependencies(runtime_cold_test traced_gpu)

find_path(FUSEC_CUDA_HEADERS cuda_occupancy.h HINTS ENV CUDA_HOME ENV CUDA_PATH ENV CONDA_PREFIX
          PATHS /usr/local/cuda /opt/cuda PATH_SUFFIXES include)
if(EXISTS "${FUSEC_CUDA_HEADERS}/cuda.h" AND EXISTS "${FUSEC_CUDA_HEADERS}/nvrtc.h")
  add_executable(runtime_declarations headers/declarations.c)
  target_include_directories(runtime_declarations SYSTEM PRIVATE "${FUSEC_CUDA_HEADERS}")
  target_include_directories(runtime_declarations PRIVATE "${PROJECT_SOURCE_DIR}")
  fusec_test(runtime/declarations LABEL unit COMMAND runtime_declarations)
  add_executable(runtime_occupancy headers/occupancy.c)
  target_include_directories(runtime_occupancy SYSTEM PRIVATE "${FUSEC_CUDA_HEADERS}")
  target_link_libraries(runtime_occupancy PRIVATE runtime_test_support)
  fusec_test(runtime/occupancy LABEL unit COMMAND runtime_occupancy)
else()
  fusec_test(runtime/declarations LABEL unit COMMAND sh -c "echo 'skipped: no CUDA headers' && exit 77")
endif()
