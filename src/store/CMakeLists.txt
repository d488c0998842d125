cotenant_library(store LINKS ct_spool ct_os ${COTENANT_SQLITE} ${COTENANT_NETTLE} Threads::Threads)
