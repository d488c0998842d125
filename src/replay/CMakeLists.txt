cotenant_library(replay LINKS ct_formats ct_samples ct_os ct_client)
