cotenant_library(knowledge LINKS ct_learn ${COTENANT_NETTLE} TEST_LINKS ct_registry)
