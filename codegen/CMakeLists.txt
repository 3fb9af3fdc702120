fusec_subdirectories()
