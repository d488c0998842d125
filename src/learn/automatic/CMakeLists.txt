cotenant_library(automatic LINKS ct_learn)
