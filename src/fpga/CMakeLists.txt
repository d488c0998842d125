cotenant_library(fpga LINKS ct_core)
