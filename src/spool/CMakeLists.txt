cotenant_library(spool LINKS ct_engine)
