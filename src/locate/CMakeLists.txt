cotenant_library(locate LINKS ct_client ct_formats ct_os ${COTENANT_IMAGE_CODECS})
target_include_directories(ct_locate PUBLIC ${PROJECT_SOURCE_DIR})
target_include_directories(ct_locate SYSTEM PRIVATE ${COTENANT_EIGEN})
