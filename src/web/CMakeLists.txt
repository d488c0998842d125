cotenant_library(web LINKS ct_client ct_trace ${COTENANT_LIBEVENT} ${COTENANT_NETTLE})

file(GLOB page CONFIGURE_DEPENDS page/*.html page/*.css page/*.js page/*.svg)
cotenant_embed_files(ct_web web_page_files ${page} ${COTENANT_DYGRAPHS})
