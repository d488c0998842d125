cotenant_test(fault_simulation_test SOURCES world.cpp world_host.cpp storm_test.cpp gangs_test.cpp shares_test.cpp
              LINKS ct_spool LABELS faults)
# Unlike other tests, these are mostly loops of their own.
target_compile_options(fault_simulation_test PRIVATE -O1)
