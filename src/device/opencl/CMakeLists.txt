cotenant_library(opencl LINKS ct_os ct_kernels)
