cotenant_library(truth LINKS ct_formats)
target_include_directories(ct_truth SYSTEM PRIVATE ${COTENANT_EIGEN})
