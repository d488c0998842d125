cotenant_library(sim LINKS ct_engine ct_knowledge ct_registry ct_formats)
cotenant_inline_eagerly(ct_sim)
