cotenant_library(artico3_project LINKS ct_artico3 ct_verilog_build ct_bitstream ct_formats ${COTENANT_NETTLE})

file(GLOB headers CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/include/artico3/*.h)
file(GLOB sources CONFIGURE_DEPENDS ../embedded/*)
cotenant_embed_files(ct_artico3_project artico3_header ${headers})
cotenant_embed_files(ct_artico3_project artico3_source ${sources}
                     ${PROJECT_SOURCE_DIR}/include/cotenant/kernel.h ${PROJECT_SOURCE_DIR}/src/fpga/artico3_call.h)

# The assembler reads the library, which is too large to pass as text.
set(source ${CMAKE_CURRENT_BINARY_DIR}/embedded_library.cpp)
set(library ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/libartico3.so)
file(CONFIGURE OUTPUT ${source} @ONLY CONTENT [[
#include <string_view>
asm(R"(.pushsection .rodata
ct_libartico3: .incbin "@library@"
ct_libartico3_end: .popsection)");
extern "C" __attribute__((visibility("hidden"))) const char ct_libartico3[], ct_libartico3_end[];
namespace ct {
std::string_view artico3_library() { return {ct_libartico3, ct_libartico3_end}; }
}
]])
set_source_files_properties(${source} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON OBJECT_DEPENDS ${library})
add_library(ct_artico3_embedded STATIC ${source})
add_dependencies(ct_artico3_embedded libartico3)
target_link_libraries(ct_artico3_project PUBLIC ct_artico3_embedded)

# A program that loads a sanitized library needs the sanitizer's own first.
if(COTENANT_SANITIZE)
  target_compile_definitions(ct_artico3_project PRIVATE COTENANT_SANITIZERS="${COTENANT_SANITIZE}")
endif()
