cotenant_library(learn LINKS ct_core)
