cotenant_test(live_trace_test
  SOURCES ${PROJECT_SOURCE_DIR}/tests/tenants/fixture.cpp ring_test.cpp command_test.cpp
  LINKS daemon_fixture fake_cuda_image ct_trace LABELS trace)
