if(NOT COTENANT_VERILATOR)
  return()
endif()

# The switch alone, with Verilator's runtime, as one source.
execute_process(COMMAND ${COTENANT_VERILATOR} --getenv VERILATOR_ROOT
                OUTPUT_VARIABLE root OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
file(GLOB rtl CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/hw/stream/*.sv)
set(script ${CMAKE_CURRENT_SOURCE_DIR}/verilate_switch.cmake)
add_custom_command(
  OUTPUT verilated_switch.cpp model/Vstream_switch.h
  COMMAND ${CMAKE_COMMAND} -DVERILATOR=${COTENANT_VERILATOR} "-DRTL=${rtl}" -P ${script}
  DEPENDS ${rtl} ${script}
  VERBATIM)
add_library(verilated_switch STATIC verilated_switch.cpp)
set_target_properties(verilated_switch PROPERTIES UNITY_BUILD OFF EXPORT_COMPILE_COMMANDS OFF)
target_compile_options(verilated_switch PRIVATE -O0 -w)
target_include_directories(verilated_switch SYSTEM PUBLIC ${root}/include ${root}/include/vltstd
                                                          ${CMAKE_CURRENT_BINARY_DIR}/model)
target_link_libraries(verilated_switch PUBLIC Threads::Threads)

cotenant_test(stream_switch_test SOURCES switch_bench.cpp switch_test.cpp
  LINKS verilated_switch ct_fpga_device LABELS rtl)

cotenant_design_files(stream_test_designs SOURCES forger.sv)
cotenant_test(stream_network_test SOURCES fixture.cpp network_test.cpp
  LINKS tenants_fixture ct_fpga_device ct_formats LABELS rtl)
add_dependencies(stream_network_test stream_test_designs)
target_compile_definitions(stream_network_test PRIVATE
  FORGER_IMAGE="${CMAKE_CURRENT_BINARY_DIR}/forger.fpga")
