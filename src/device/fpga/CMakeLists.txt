cotenant_library(fpga_device LINKS ct_verilog)
