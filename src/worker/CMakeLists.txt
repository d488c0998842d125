cotenant_library(worker LINKS ct_wire)
