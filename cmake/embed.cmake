# fusec_embed(TARGET SYMBOL FILE) compiles FILE into TARGET as `const char SYMBOL[]`, ending in a
# zero. Run as a script, this file does the conversion.
if(CMAKE_SCRIPT_MODE_FILE)
  file(READ "${INPUT}" bytes HEX)
  string(REGEX REPLACE "(..)" "'\\\\x\\1'," bytes "${bytes}")
  file(WRITE "${OUTPUT}" "const char ${SYMBOL}[] = {${bytes}0};\n")
  return()
endif()

function(fusec_embed target symbol file)
  get_filename_component(input "${file}" ABSOLUTE)
  set(output "${CMAKE_CURRENT_BINARY_DIR}/${symbol}.c")
  add_custom_command(
    OUTPUT "${output}"
    COMMAND "${CMAKE_COMMAND}" "-DINPUT=${input}" "-DOUTPUT=${output}" "-DSYMBOL=${symbol}" -P
            "${CMAKE_CURRENT_FUNCTION_LIST_FILE}"
    DEPENDS "${input}"
    VERBATIM)
  target_sources(${target} PRIVATE "${output}")
endfunction()

# Likewise for several files, which are joined into one text.
function(fusec_embed_joined target symbol)
  set(joined "${CMAKE_CURRENT_BINARY_DIR}/${symbol}.txt")
  add_custom_command(
    OUTPUT "${joined}"
    COMMAND "${CMAKE_COMMAND}" -E cat ${ARGN} > "${joined}"
    DEPENDS ${ARGN}
    VERBATIM)
  fusec_embed(${target} ${symbol} "${joined}")
endfunction()
