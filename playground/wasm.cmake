# The compiler as WebAssembly: every stage but the devices and the tensor files.
# FUSEC_SOURCES is the folder in which playground/build has put jansson and xxhash.h.
set(CMAKE_POSITION_INDEPENDENT_CODE OFF)
set(CMAKE_C_FLAGS_RELEASE -O1)

# emcc takes longer to start than Clang does to compile most files, so it only links.
function(ask_emscripten variable tool question)
  execute_process(COMMAND ${tool} ${question} OUTPUT_VARIABLE answer
                  OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
  set(${variable} "${answer}" PARENT_SCOPE)
endfunction()
ask_emscripten(llvm em-config LLVM_ROOT)
ask_emscripten(version em-config CLANG_ADD_VERSION)
ask_emscripten(flags emcc --cflags)
string(REPLACE "<CMAKE_C_COMPILER>" "${llvm}/clang-${version} ${flags}" CMAKE_C_COMPILE_OBJECT
               "${CMAKE_C_COMPILE_OBJECT}")

include_directories(SYSTEM "${FUSEC_SOURCES}/include")

file(GLOB sources "${FUSEC_SOURCES}/jansson/src/*.c")
add_library(jansson STATIC ${sources})
target_include_directories(jansson SYSTEM PUBLIC "${FUSEC_SOURCES}/jansson/src")
target_compile_definitions(jansson PRIVATE HAVE_CONFIG_H)
add_library(PkgConfig::JANSSON ALIAS jansson)

foreach(stage support ir frontend passes codegen runtime/report)
  add_subdirectory(${stage})
endforeach()

# The linker drops the functions in these that would run a kernel, since nothing calls them.
file(GLOB sources CONFIGURE_DEPENDS playground/compiler/*.c)
foreach(file compile explain export gpu job saved_values sweep text_file cli/backward cli/emit
             cli/options)
  list(APPEND sources driver/${file}.c)
endforeach()
add_executable(compiler ${sources} runtime/device.c)
target_link_libraries(compiler PRIVATE fusec_frontend fusec_passes fusec_codegen fusec_report)
target_compile_options(compiler PRIVATE ${FUSEC_WARNINGS})

# A page on disk may neither fetch a file nor start a worker from one. So the WebAssembly is inside
# the script, and the script is the text of a function, from which the page makes its worker.
set(worker "${PROJECT_SOURCE_DIR}/playground/compiler/worker.js")
file(CONFIGURE OUTPUT open.js CONTENT "function compilerWorker() {\n")
file(CONFIGURE OUTPUT close.js CONTENT "}\n")
set_target_properties(compiler PROPERTIES LINK_DEPENDS "${worker}")
target_link_options(compiler PRIVATE --no-entry -sSINGLE_FILE -sENVIRONMENT=worker -sWASM_BIGINT
                    -sDYNAMIC_EXECUTION=0 -sALLOW_MEMORY_GROWTH -sMAXIMUM_MEMORY=1GB
                    -sINITIAL_MEMORY=64MB -sTOTAL_STACK=8MB
                    -sEXPORTED_FUNCTIONS=_playground_answer,_malloc,_free
                    "--post-js=${worker}" --extern-pre-js=open.js --extern-post-js=close.js)
