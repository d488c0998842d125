cotenant_library(os LINKS ct_core Threads::Threads ${CMAKE_DL_LIBS})
