if(COTENANT_VERILATOR)
  cotenant_test(rtl_boards_test SOURCES transports_test.cpp
                LINKS fake_boards ct_fpga_device LABELS rtl)
endif()
