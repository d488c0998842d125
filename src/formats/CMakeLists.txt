cotenant_library(formats LINKS ct_core ${COTENANT_YAML})
