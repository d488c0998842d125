cotenant_test(fake_shuffler_test
              SOURCES slot.cpp shuffler.cpp kernels.cpp fabric.cpp hazards_test.cpp driver_test.cpp
              LINKS conformance_suite fpga_conformance_suite LABELS fake_shuffler)
