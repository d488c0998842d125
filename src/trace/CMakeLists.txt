cotenant_library(trace LINKS ct_svg)
