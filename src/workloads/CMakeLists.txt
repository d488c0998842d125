cotenant_library(workloads LINKS ct_sim ct_formats)
