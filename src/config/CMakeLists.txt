cotenant_library(config LINKS ct_formats)
