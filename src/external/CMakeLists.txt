cotenant_library(external LINKS ct_sched ct_os)
