cotenant_library(samples LINKS ct_core ${COTENANT_NETTLE})
