add_library(ct_energy INTERFACE)
