cotenant_library(fpga_sim LINKS ct_fpga ct_os)
