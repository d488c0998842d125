add_library(ct_web INTERFACE)
