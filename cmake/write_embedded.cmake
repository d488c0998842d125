# The build step of cotenant_embed and cotenant_embed_files.
set(body "")
foreach(input ${INPUTS})
  file(READ ${input} hex HEX)
  string(REGEX REPLACE "(..)" "\\\\x\\1" escaped "${hex}")
  if(BY_NAME)
    get_filename_component(name ${input} NAME)
    string(APPEND body "  if (name == \"${name}\")\n")
  endif()
  string(APPEND body "  {
    static const char bytes[] = \"${escaped}\";
    return {bytes, sizeof bytes - 1};
  }
")
endforeach()
if(BY_NAME)
  set(parameter "std::string_view name")
  string(APPEND body "  return {};\n")
endif()
file(WRITE ${OUTPUT} "#include <string_view>
namespace ct {
std::string_view ${FUNCTION}(${parameter}) {
${body}}
}
")
