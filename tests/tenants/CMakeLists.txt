cotenant_test(tenants_test
  SOURCES fixture.cpp run_test.cpp submit_test.cpp durability_test.cpp quotas_test.cpp system_test.cpp
          devices_test.cpp
  LINKS daemon_fixture fake_cuda_image ct_store LABELS tenants)

cotenant_test(chaos_test SOURCES fixture.cpp chaos_test.cpp LINKS daemon_fixture LABELS chaos)
