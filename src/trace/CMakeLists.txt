add_library(ct_trace INTERFACE)
