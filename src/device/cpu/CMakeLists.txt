cotenant_library(cpu LINKS ct_os ct_kernels ${COTENANT_HWLOC})
