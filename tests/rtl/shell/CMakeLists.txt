if(NOT COTENANT_VERILATOR)
  return()
endif()

add_library(probe_slot MODULE probe_slot.c)
target_include_directories(probe_slot PRIVATE ${PROJECT_SOURCE_DIR}/src)
set_target_properties(probe_slot PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

file(GLOB tests CONFIGURE_DEPENDS *_test.cpp)
cotenant_test(shell_test SOURCES rig.cpp ${tests} LINKS ct_fpga_sim LABELS rtl)
add_dependencies(shell_test probe_slot)
target_compile_definitions(shell_test PRIVATE PROBE_SLOT="$<TARGET_FILE:probe_slot>")
