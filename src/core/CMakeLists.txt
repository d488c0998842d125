cotenant_library(core)
target_include_directories(ct_core PUBLIC ${PROJECT_SOURCE_DIR}/src ${PROJECT_SOURCE_DIR}/include)
target_compile_definitions(ct_core PUBLIC COTENANT_RELEASE="${PROJECT_VERSION}")

# fmt is compiled once and linked in, so that the client library needs no libfmt at run time.
file(CONFIGURE OUTPUT fmt.cpp CONTENT "#define FMT_HEADER_ONLY\n#include <fmt/format.h>\n")
add_library(ct_fmt STATIC ${CMAKE_CURRENT_BINARY_DIR}/fmt.cpp)
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU)
  target_compile_options(ct_fmt PRIVATE -w -fkeep-inline-functions)
else()
  # Clang's optimiser would drop the functions again. Without it, sanitizers are too slow here.
  target_compile_options(ct_fmt PRIVATE -w -femit-all-decls -O0 -fno-sanitize=all)
endif()
target_link_libraries(ct_core PUBLIC ct_fmt)
