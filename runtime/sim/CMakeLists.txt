file(GLOB sources CONFIGURE_DEPENDS ptx/*.c machine/*.c driver/*.c)
find_package(Threads REQUIRED)

add_library(fusec-sim SHARED ${sources})
target_include_directories(fusec-sim PUBLIC "${PROJECT_SOURCE_DIR}")
target_link_libraries(fusec-sim PRIVATE fusec_support Threads::Threads)
# The loops over a warp's lanes are only vectorised at -O3.
target_compile_options(fusec-sim PRIVATE ${FUSEC_WARNINGS} -fno-math-errno $<$<CONFIG:Release>:-O3>)
# Its cards and its counts of leaks must outlive a dlclose.
target_link_options(fusec-sim PRIVATE LINKER:-z,nodelete)
target_link_options(fusec-sim PRIVATE "LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map")
