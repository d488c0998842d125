cotenant_library(automatic LINKS ct_learn)
# Lets loops with roots and comparisons become vector code, with the same results everywhere. -O3 is
# slower: it unrolls the short loops before it can vectorise them.
target_compile_options(ct_automatic PRIVATE -ftree-vectorize -fno-math-errno -fno-trapping-math
                                            -ffp-contract=off)
