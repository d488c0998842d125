cotenant_library(launch LINKS ct_wire)
