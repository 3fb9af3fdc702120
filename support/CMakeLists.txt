pkg_check_modules(XXHASH REQUIRED libxxhash)
fusec_stage(support DEPENDS m)
target_include_directories(fusec_support SYSTEM PUBLIC ${XXHASH_INCLUDE_DIRS})
