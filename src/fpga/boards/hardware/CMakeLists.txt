cotenant_library(hardware LINKS ct_bitstream ct_formats ct_os)
