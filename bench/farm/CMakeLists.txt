find_package(OpenMP QUIET COMPONENTS CXX)
if(NOT OpenMP_CXX_FOUND)
  return()
endif()

add_executable(bench_openmp openmp_peer.cpp)
target_link_libraries(bench_openmp PRIVATE ct_os OpenMP::OpenMP_CXX ${CMAKE_DL_LIBS})
target_include_directories(bench_openmp PRIVATE ${PROJECT_SOURCE_DIR})

add_executable(bench_farm main.cpp)
target_link_libraries(bench_farm PRIVATE bench_lab)
add_dependencies(bench_farm bench_openmp cotenant example_farm_kernels)

# For a GPU, it is compiled where the benchmark runs.
configure_file(${PROJECT_SOURCE_DIR}/examples/farm/kernels.c
               ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/example_farm_kernels.cu COPYONLY)
