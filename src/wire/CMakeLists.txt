cotenant_library(wire LINKS ct_os)
