cotenant_library(offline LINKS ct_learn ${COTENANT_SVM})
