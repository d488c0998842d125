cotenant_library(engine LINKS ct_sched ct_learn TEST_LINKS ct_automatic)
cotenant_inline_eagerly(ct_engine)
