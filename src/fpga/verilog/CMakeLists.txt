cotenant_library(verilog LINKS ct_bitstream ct_os ct_formats)
