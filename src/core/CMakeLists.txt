cotenant_library(core)
target_include_directories(ct_core PUBLIC ${PROJECT_SOURCE_DIR}/src ${PROJECT_SOURCE_DIR}/include)
target_compile_definitions(ct_core PUBLIC COTENANT_RELEASE="${PROJECT_VERSION}")

# fmt is compiled once and linked in, so that the client library needs no libfmt at run time.
file(CONFIGURE OUTPUT fmt.cpp CONTENT "#define FMT_HEADER_ONLY\n#include <fmt/format.h>\n")
add_library(ct_fmt STATIC ${CMAKE_CURRENT_BINARY_DIR}/fmt.cpp)
target_compile_options(ct_fmt PRIVATE -w
  $<IF:$<CXX_COMPILER_ID:GNU>,-fkeep-inline-functions,-femit-all-decls>)
target_link_libraries(ct_core PUBLIC ct_fmt)
