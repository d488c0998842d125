# The simulated FPGA needs Verilator. A build without it still drives real boards.
if(NOT CMAKE_CROSSCOMPILING)
  find_program(COTENANT_VERILATOR verilator)
endif()
