if(COTENANT_VERILATOR)
  cotenant_test(rtl_daemon_test SOURCES daemon_test.cpp LINKS tenants_fixture ct_verilog LABELS rtl)
endif()
