cotenant_library(registry LINKS ct_automatic ct_online ct_offline)
