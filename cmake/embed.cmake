function(cotenant_add_embedding target function by_name)
  set(source ${CMAKE_CURRENT_BINARY_DIR}/embedded_${function}.cpp)
  add_custom_command(
    OUTPUT ${source}
    COMMAND ${CMAKE_COMMAND} -DFUNCTION=${function} -DBY_NAME=${by_name} "-DINPUTS=${ARGN}"
            -DOUTPUT=${source} -P ${PROJECT_SOURCE_DIR}/cmake/write_embedded.cmake
    DEPENDS ${ARGN} ${PROJECT_SOURCE_DIR}/cmake/write_embedded.cmake
    VERBATIM)
  set_source_files_properties(${source} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
  target_sources(${target} PRIVATE ${source})
endfunction()

# cotenant_embed(TARGET FUNCTION FILE): defines `std::string_view ct::FUNCTION()`, which returns
# FILE's bytes, followed in memory by a NUL. The program then works wherever it is copied.
function(cotenant_embed target function file)
  cotenant_add_embedding(${target} ${function} OFF ${file})
endfunction()

# cotenant_embed_files(TARGET FUNCTION FILE...): the same, but FUNCTION takes a file's name without
# its folder, as a std::string_view, and returns nothing for any other.
function(cotenant_embed_files target function)
  cotenant_add_embedding(${target} ${function} ON ${ARGN})
endfunction()
