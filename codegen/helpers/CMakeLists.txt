fusec_stage(helpers DEPENDS fusec_support)

# Each dialect's files are joined into one text, and that is embedded.
foreach(dialect cpu cuda)
  file(GLOB files CONFIGURE_DEPENDS ${dialect}/*.h ${dialect}/*.cuh)
  set(joined "${CMAKE_CURRENT_BINARY_DIR}/${dialect}_helpers.txt")
  add_custom_command(
    OUTPUT "${joined}"
    COMMAND "${CMAKE_COMMAND}" -E cat ${files} > "${joined}"
    DEPENDS ${files}
    VERBATIM)
  fusec_embed(fusec_helpers fusec_${dialect}_helpers "${joined}")
endforeach()
