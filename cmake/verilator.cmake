# The simulated FPGA needs Verilator. A build without it still drives real boards.
if(NOT CMAKE_CROSSCOMPILING)
  find_program(COTENANT_VERILATOR verilator)
endif()

# cotenant_verilate_shells(TARGET SLOTS...): a library with a Verilated shell of each size, behind
# src/fpga/sim/shell_model.hpp. Every build optimises it and leaves out warnings and sanitizers: the
# code is generated, and all simulated time goes through it.
function(cotenant_verilate_shells target)
  execute_process(COMMAND ${COTENANT_VERILATOR} --getenv VERILATOR_ROOT
                  OUTPUT_VARIABLE root OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
  set(hw ${PROJECT_SOURCE_DIR}/hw)
  file(GLOB rtl CONFIGURE_DEPENDS ${hw}/shell/*.sv ${hw}/monitor/*.sv ${hw}/stream/*.sv)
  set(script ${PROJECT_SOURCE_DIR}/cmake/write_verilated.cmake)

  set(sources ${CMAKE_CURRENT_BINARY_DIR}/verilator_runtime.cpp)
  file(CONFIGURE OUTPUT ${sources} CONTENT "#include <verilated.cpp>\n#include <verilated_threads.cpp>\n")
  foreach(slots ${ARGN})
    set(source ${CMAKE_CURRENT_BINARY_DIR}/shell_${slots}.cpp)
    add_custom_command(
      OUTPUT ${source}
      COMMAND ${CMAKE_COMMAND} -DVERILATOR=${COTENANT_VERILATOR} -DSLOTS=${slots} "-DRTL=${rtl}"
              -P ${script}
      DEPENDS ${rtl} ${script}
      VERBATIM)
    list(APPEND sources ${source})
  endforeach()

  add_library(${target} STATIC ${sources})
  set_target_properties(${target} PROPERTIES UNITY_BUILD OFF EXPORT_COMPILE_COMMANDS OFF
                        COMPILE_OPTIONS "-O2;-g0;-w;-ffunction-sections;-fdata-sections")
  target_include_directories(${target} PRIVATE ${PROJECT_SOURCE_DIR}/src)
  target_include_directories(${target} SYSTEM PRIVATE ${root}/include ${root}/include/vltstd)
  target_link_libraries(${target} PRIVATE Threads::Threads)
endfunction()
