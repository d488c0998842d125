cotenant_library(sched LINKS ct_core)
