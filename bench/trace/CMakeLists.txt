add_executable(bench_trace main.cpp)
target_link_libraries(bench_trace PRIVATE bench_lab)
target_include_directories(bench_trace PRIVATE ${PROJECT_SOURCE_DIR})
add_dependencies(bench_trace cotenant)
