add_library(counted_allocations OBJECT allocations.c)
target_include_directories(counted_allocations PUBLIC "${PROJECT_SOURCE_DIR}")
target_link_options(counted_allocations INTERFACE
                    "LINKER:--wrap=calloc,--wrap=free,--wrap=mmap,--wrap=munmap")
