cotenant_library(report LINKS ct_experiment ct_svg)
