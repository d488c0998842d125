cotenant_test(live_trace_test
  SOURCES ring_test.cpp command_test.cpp
  LINKS tenants_fixture fake_cuda_image ct_trace LABELS live-trace)
