find_package(Threads REQUIRED)
file(GLOB sources CONFIGURE_DEPENDS *.c)
add_library(libfusec SHARED ${sources})
target_link_libraries(libfusec PRIVATE fusec_driver Threads::Threads)
target_include_directories(libfusec PUBLIC "$<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}>")
target_compile_options(libfusec PRIVATE ${FUSEC_WARNINGS})
# OpenMP's threads outlive any one call, so the code that they return to must stay mapped.
target_link_options(libfusec PRIVATE LINKER:--exclude-libs,ALL LINKER:-z,nodelete)
set_target_properties(libfusec PROPERTIES OUTPUT_NAME fusec EXPORT_NAME fusec PUBLIC_HEADER "${CMAKE_CURRENT_SOURCE_DIR}/fusec.h"
                      VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR})
add_library(fusec::fusec ALIAS libfusec)
