cotenant_test(live_energy_test SOURCES usage_test.cpp caps_test.cpp logs_test.cpp
  LINKS tenants_fixture ct_store LABELS live-energy)
