cotenant_library(svg LINKS ct_formats)
