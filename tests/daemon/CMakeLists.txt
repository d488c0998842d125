# Never sanitized: these kernels crash on purpose.
add_library(daemon_test_kernels MODULE kernels.c)
target_include_directories(daemon_test_kernels PRIVATE ${PROJECT_SOURCE_DIR}/include ${PROJECT_SOURCE_DIR})
target_compile_options(daemon_test_kernels PRIVATE -fno-sanitize=all -O0)
set_target_properties(daemon_test_kernels PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${CMAKE_RUNTIME_OUTPUT_DIRECTORY})

add_library(daemon_fixture STATIC fixture.cpp)
target_link_libraries(daemon_fixture PUBLIC test_support ct_client)
target_compile_options(daemon_fixture PRIVATE -O0)
add_dependencies(daemon_fixture daemon_test_kernels)

cotenant_test(live_daemon_test
  SOURCES jobs_test.cpp lane_test.cpp faults_test.cpp protocol_test.cpp gpu_test.cpp users_test.cpp
          models_test.cpp policies_test.cpp redundancy_test.cpp catalog_test.cpp farm_test.cpp
          graph_test.cpp variants_test.cpp
  LINKS daemon_fixture fake_cuda_image ct_knowledge ct_store LABELS daemon)
add_dependencies(live_daemon_test example_sort_c example_sort_cpp example_farm example_farm_kernels
                 example_edges)

cotenant_test(live_daemon_cuda_test SOURCES gpu_test.cpp farm_test.cpp graph_test.cpp
              LINKS daemon_fixture LABELS cuda)
target_compile_definitions(live_daemon_cuda_test PRIVATE COTENANT_REAL_GPU)

# What scripts/test builds under each sanitizer.
add_custom_target(sanitized_tests DEPENDS wire_test daemon_test live_daemon_test tenants_test live_energy_test
                                           live_trace_test sampler_test)
