cotenant_library(scoring LINKS ct_learn ct_formats ct_svg)
