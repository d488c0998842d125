if(NOT COTENANT_VERILATOR)
  return()
endif()

cotenant_test(rtl_driver_test SOURCES driver_test.cpp
              LINKS conformance_suite fpga_conformance_suite ct_fpga_sim LABELS rtl)
file(GLOB kernels CONFIGURE_DEPENDS kernels/*.sv)
cotenant_embed_designs(rtl_driver_test driver_test_designs SOURCES ${kernels} LIBRARIES kernels/lib)
