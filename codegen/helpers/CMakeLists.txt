fusec_stage(helpers DEPENDS fusec_support)

foreach(dialect cpu cuda)
  file(GLOB files CONFIGURE_DEPENDS ${dialect}/*.h ${dialect}/*.cuh)
  fusec_embed_joined(fusec_helpers fusec_${dialect}_helpers ${files})
endforeach()
