cotenant_library(boards LINKS ct_bitstream ct_fpga_sim ct_formats)
