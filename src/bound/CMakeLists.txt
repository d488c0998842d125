cotenant_library(bound LINKS ct_truth ${COTENANT_CLP} Threads::Threads TEST_LINKS ct_sim)
