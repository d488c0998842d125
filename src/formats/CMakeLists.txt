cotenant_library(formats LINKS ct_core)
