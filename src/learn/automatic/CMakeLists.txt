cotenant_library(automatic LINKS ct_learn)
# Lets loops with roots and comparisons become vector code. No result changes.
target_compile_options(ct_automatic PRIVATE -fno-math-errno -fno-trapping-math -ffp-contract=off
                                            $<$<CONFIG:Release>:-O3>)
