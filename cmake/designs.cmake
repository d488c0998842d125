# Kernels in Verilog, made into FPGA images during the build. Each takes about two seconds.

# As $XDG_CACHE_HOME, it spares a test from compiling Verilator's runtime again.
set(COTENANT_DESIGN_CACHE ${PROJECT_BINARY_DIR}/cache)

# The designs are always optimised and never sanitized, as the tool has its own flags.
set(COTENANT_DESIGN_TOOL ${CMAKE_COMMAND} -E env XDG_CACHE_HOME=${COTENANT_DESIGN_CACHE}
    "CXX=${CMAKE_CXX_COMPILER_LAUNCHER} ${CMAKE_CXX_COMPILER}" VERILATOR=${COTENANT_VERILATOR})
if(COTENANT_SANITIZE)
  # A sanitized tool may die at its start where addresses are very random.
  execute_process(COMMAND setarch -R true RESULT_VARIABLE refused OUTPUT_QUIET ERROR_QUIET)
  if(refused EQUAL 0)
    list(APPEND COTENANT_DESIGN_TOOL setarch -R)
  endif()
endif()
list(APPEND COTENANT_DESIGN_TOOL $<TARGET_FILE:design_tool>)

# Fills the cache before the designs are built side by side.
function(cotenant_add_design_runtime)
  add_custom_command(
    OUTPUT design_runtime.stamp
    COMMAND ${COTENANT_DESIGN_TOOL} --runtime
    COMMAND ${CMAKE_COMMAND} -E touch design_runtime.stamp
    DEPENDS design_tool
    VERBATIM)
  add_custom_target(design_runtime DEPENDS design_runtime.stamp)
endfunction()

function(cotenant_add_design_commands variable folder)
  cmake_parse_arguments(ARG "TRACE" "" "SOURCES;LIBRARIES" ${ARGN})
  set(${variable} "" PARENT_SCOPE)
  if(NOT COTENANT_VERILATOR)
    return()
  endif()
  set(mode --image)
  if(ARG_TRACE)
    set(mode --traced-image)
  endif()
  set(libraries)
  set(modules)
  foreach(library ${ARG_LIBRARIES})
    get_filename_component(library ${library} ABSOLUTE)
    file(GLOB found CONFIGURE_DEPENDS ${library}/*.sv ${library}/*.svh ${library}/*.v)
    list(APPEND libraries ${library})
    list(APPEND modules ${found})
  endforeach()
  file(MAKE_DIRECTORY ${folder})
  set(images)
  foreach(source ${ARG_SOURCES})
    get_filename_component(source ${source} ABSOLUTE)
    get_filename_component(stem ${source} NAME_WE)
    add_custom_command(
      OUTPUT ${folder}/${stem}.fpga
      COMMAND ${COTENANT_DESIGN_TOOL} ${mode} ${folder}/${stem}.fpga ${source} ${libraries}
      DEPENDS ${source} ${modules} design_tool design_runtime
      VERBATIM)
    list(APPEND images ${folder}/${stem}.fpga)
  endforeach()
  set(${variable} ${images} PARENT_SCOPE)
endfunction()

# cotenant_design_files(TARGET SOURCES ... [LIBRARIES FOLDER...] [TRACE]): a new target that makes
# NAME.fpga in this build folder from each NAME.sv. In a library, module M is found as M.sv.
# Without Verilator it makes nothing.
function(cotenant_design_files target)
  cotenant_add_design_commands(images ${CMAKE_CURRENT_BINARY_DIR} ${ARGN})
  add_custom_target(${target} ALL DEPENDS ${images})
endfunction()

# cotenant_embed_designs(TARGET FUNCTION SOURCES ... [LIBRARIES FOLDER...] [TRACE]): defines
# `std::vector<std::string_view> ct::FUNCTION()`, which returns the images in that order.
function(cotenant_embed_designs target function)
  cotenant_add_design_commands(images ${CMAKE_CURRENT_BINARY_DIR}/${function} ${ARGN})
  set(definitions "")
  set(entries "")
  foreach(image ${images})
    get_filename_component(stem ${image} NAME_WE)
    string(MAKE_C_IDENTIFIER ct_${function}_${stem} symbol)
    # The assembler reads them, since they are too large to pass as text.
    string(APPEND definitions "asm(R\"(.pushsection .rodata
${symbol}: .incbin \"${image}\"
${symbol}_end: .popsection)\");
extern \"C\" [[gnu::visibility(\"hidden\")]] const char ${symbol}[], ${symbol}_end[];
")
    string(APPEND entries "std::string_view(${symbol}, ${symbol}_end), ")
  endforeach()
  set(source ${CMAKE_CURRENT_BINARY_DIR}/embedded_${function}.cpp)
  file(CONFIGURE OUTPUT ${source} @ONLY CONTENT [[
#include <string_view>
#include <vector>
@definitions@
namespace ct {
std::vector<std::string_view> @function@() { return {@entries@}; }
}
]])
  set_source_files_properties(${source} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON
                                                   OBJECT_DEPENDS "${images}")
  target_sources(${target} PRIVATE ${source} ${images})
endfunction()
