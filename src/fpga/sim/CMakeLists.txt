cotenant_library(fpga_sim LINKS ct_fpga ct_os)
if(NOT COTENANT_SANITIZE)
  # Every cycle runs this code, so tests would crawl in an unoptimised build.
  target_compile_options(ct_fpga_sim PRIVATE -O2)
endif()

if(COTENANT_VERILATOR)
  cotenant_verilate_shells(ct_verilated_shells 4 8 16)
  target_link_libraries(ct_fpga_sim PRIVATE ct_verilated_shells)
  target_compile_definitions(ct_fpga_sim PRIVATE COTENANT_HAS_VERILATED_SHELLS)
endif()
