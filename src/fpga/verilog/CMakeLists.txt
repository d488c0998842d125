set(hw ${PROJECT_SOURCE_DIR}/hw)

# What builds designs is a library of its own, since it builds the ones that ct_verilog embeds.
add_library(ct_verilog_build STATIC declared.cpp memory_files.cpp ports.cpp toolchain.cpp verilog.cpp wrapper.cpp)
target_link_libraries(ct_verilog_build PUBLIC ct_fpga ct_os ct_formats)
file(GLOB slot_sources CONFIGURE_DEPENDS ${hw}/slot/*)
cotenant_embed_files(ct_verilog_build slot_source ${slot_sources} ${PROJECT_SOURCE_DIR}/src/fpga/slot_abi.h)

if(COTENANT_VERILATOR)
  add_executable(design_tool main.cpp)
  target_link_libraries(design_tool PRIVATE ct_verilog_build)
  cotenant_add_design_runtime()
endif()

add_library(ct_verilog STATIC builtin.cpp)
target_link_libraries(ct_verilog PUBLIC ct_verilog_build ct_bitstream)
file(GLOB designs CONFIGURE_DEPENDS ${hw}/kernels/*.sv ${hw}/stream/kernels/*.sv)
cotenant_embed_designs(ct_verilog builtin_design_images SOURCES ${designs}
                       LIBRARIES ${hw}/kernels/lib ${hw}/stream ${hw}/stream/lib)

file(GLOB tests CONFIGURE_DEPENDS *_test.cpp)
cotenant_test(verilog_test SOURCES ${tests} LINKS ct_verilog_build LABELS verilog)
