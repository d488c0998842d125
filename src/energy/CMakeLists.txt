cotenant_library(energy LINKS ct_core)
