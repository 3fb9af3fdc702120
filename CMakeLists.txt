cmake_minimum_required(VERSION 3.20)
project(fusec VERSION 0.1.0 LANGUAGES C DESCRIPTION "A kernel fusion compiler")

option(FUSEC_TESTS "Build the tests" ON)
option(FUSEC_WERROR "Treat warnings in fusec's source as errors" OFF)
set(FUSEC_SANITIZE "" CACHE STRING "Sanitizers to build with, such as address,undefined")

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
set(CMAKE_C_FLAGS_RELEASE "-O2")
set(CMAKE_C_STANDARD 11)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}")
set(CMAKE_BUILD_RPATH "$ORIGIN") # bench/gpu-bundle puts each binary's libraries beside it.

add_compile_definitions(_GNU_SOURCE FUSEC_VERSION="${PROJECT_VERSION}")
# Constant folding and the interpreter must round as the language says, on every host.
add_compile_options(-ffp-contract=off "-fmacro-prefix-map=${PROJECT_SOURCE_DIR}/=")
set(FUSEC_WARNINGS -Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes
                   $<$<BOOL:${FUSEC_WERROR}>:-Werror>)
if(FUSEC_SANITIZE)
  add_compile_options(-fsanitize=${FUSEC_SANITIZE} -fno-sanitize-recover=all -g)
  add_link_options(-fsanitize=${FUSEC_SANITIZE})
endif()

find_package(PkgConfig REQUIRED)
include(cmake/embed.cmake)
include(cmake/helpers.cmake)
if(EMSCRIPTEN)
  include(playground/wasm.cmake)
  return()
endif()
if(FUSEC_TESTS)
  enable_testing()
  pkg_check_modules(CMOCKA REQUIRED IMPORTED_TARGET cmocka)
endif()

fusec_subdirectories()
include(cmake/install.cmake)
