cotenant_library(variants LINKS ct_formats)
cotenant_embed(ct_variants minhas_methods ${PROJECT_SOURCE_DIR}/platforms/variants/minhas.yaml)
