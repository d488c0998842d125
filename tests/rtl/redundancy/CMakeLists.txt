if(COTENANT_VERILATOR)
  cotenant_test(fpga_faults_test SOURCES faults_test.cpp LINKS daemon_fixture LABELS rtl)
endif()
