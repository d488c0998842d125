cotenant_library(online LINKS ct_learn)
