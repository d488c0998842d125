add_executable(bench_variants main.cpp simulated.cpp live.cpp peak.cpp)
target_link_libraries(bench_variants PRIVATE bench_lab ct_variants ct_samples)
cotenant_embed(bench_variants peak_kernels ${CMAKE_CURRENT_SOURCE_DIR}/peak_kernels.cu)
add_dependencies(bench_variants cotenant)
