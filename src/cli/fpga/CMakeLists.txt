cotenant_library(cli_fpga LINKS ct_cli)
