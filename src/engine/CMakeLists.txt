cotenant_library(engine LINKS ct_sched ct_learn)
