cotenant_library(experiment LINKS ct_sim Threads::Threads)
