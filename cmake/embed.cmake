# cotenant_embed(TARGET FUNCTION FILE): defines `std::string_view ct::FUNCTION()`, which returns
# FILE's bytes, followed in memory by a NUL. The program then works wherever it is copied.
function(cotenant_embed target function file)
  set(source ${CMAKE_CURRENT_BINARY_DIR}/embedded_${function}.cpp)
  add_custom_command(
    OUTPUT ${source}
    COMMAND ${CMAKE_COMMAND} -DFUNCTION=${function} -DINPUT=${file} -DOUTPUT=${source}
            -P ${PROJECT_SOURCE_DIR}/cmake/write_embedded.cmake
    DEPENDS ${file} ${PROJECT_SOURCE_DIR}/cmake/write_embedded.cmake
    VERBATIM)
  set_source_files_properties(${source} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
  target_sources(${target} PRIVATE ${source})
endfunction()
