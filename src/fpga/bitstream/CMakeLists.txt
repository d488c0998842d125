cotenant_library(bitstream LINKS ct_fpga)
