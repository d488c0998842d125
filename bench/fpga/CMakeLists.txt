add_executable(bench_fpga main.cpp)
target_link_libraries(bench_fpga PRIVATE ct_fpga_sim ct_verilog)
target_include_directories(bench_fpga PRIVATE ${PROJECT_SOURCE_DIR})
