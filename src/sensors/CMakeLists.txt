cotenant_library(sensors LINKS ct_os ct_config)
