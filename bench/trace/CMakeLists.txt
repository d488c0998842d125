add_executable(bench_trace main.cpp rig.cpp)
target_link_libraries(bench_trace PRIVATE ct_client)
target_include_directories(bench_trace PRIVATE ${PROJECT_SOURCE_DIR})
add_dependencies(bench_trace cotenant)
