if(NOT COTENANT_VERILATOR)
  return()
endif()

add_library(probe_slot MODULE probe_slot.c)
target_include_directories(probe_slot PRIVATE ${PROJECT_SOURCE_DIR}/src)
set_target_properties(probe_slot PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

cotenant_test(shell_test
  SOURCES rig.cpp control_test.cpp data_test.cpp monitor_test.cpp simulation_test.cpp
  LINKS ct_fpga_sim ct_verilog LABELS rtl)
add_dependencies(shell_test probe_slot)
target_compile_definitions(shell_test PRIVATE PROBE_SLOT="$<TARGET_FILE:probe_slot>")

cotenant_test(trace_fpga_test SOURCES trace_test.cpp LINKS test_support ct_client LABELS rtl)

find_program(COTENANT_YOSYS yosys)
if(COTENANT_YOSYS)
  add_test(NAME Synthesis.MapsTheShellToLogicAndBlockRam
           COMMAND ${PROJECT_SOURCE_DIR}/scripts/synthesize shell-4)
  set_tests_properties(Synthesis.MapsTheShellToLogicAndBlockRam PROPERTIES LABELS rtl TIMEOUT 600
    PASS_REGULAR_EXPRESSION "shell-4 . [1-9][0-9]+ . [1-9][0-9]+ . [1-9]")
endif()
