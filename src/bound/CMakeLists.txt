cotenant_library(bound LINKS ct_truth ${COTENANT_CLP} Threads::Threads)
