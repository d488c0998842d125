add_executable(bench_gpu_probes probes.cpp)
target_link_libraries(bench_gpu_probes PRIVATE ct_cuda ct_samples)

# The peers are ordinary CUDA programs, and the benchmark means nothing without them.
if(NOT COTENANT_USE_NVCC OR NOT COTENANT_NVCC_WORKS)
  return()
endif()

set(COTENANT_PEER_ARCH sm_90 CACHE STRING "The oldest GPU that the benchmark's peers run on")
set(peer ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/bench_gpu_peer)
add_custom_command(
  OUTPUT ${peer}
  COMMAND ${COTENANT_NVCC} -O3 -std=c++17 -arch=${COTENANT_PEER_ARCH}
          ${CMAKE_CURRENT_SOURCE_DIR}/peer.cu -o ${peer}
  DEPENDS peer.cu peer_kernels.cuh protocol.hpp
  VERBATIM)
add_custom_target(gpu_peer DEPENDS ${peer})

add_executable(bench_gpu_tenant tenant.cpp)
target_link_libraries(bench_gpu_tenant PRIVATE libcotenant ct_samples)
target_include_directories(bench_gpu_tenant PRIVATE ${PROJECT_SOURCE_DIR})
# So that bin/ and lib/ can be carried to a machine with a GPU.
set_target_properties(bench_gpu_tenant PROPERTIES BUILD_RPATH_USE_ORIGIN ON)

add_executable(bench_gpu_sharing sharing.cpp crew.cpp servers.cpp report.cpp)
target_link_libraries(bench_gpu_sharing PRIVATE ct_os)
target_include_directories(bench_gpu_sharing PRIVATE ${PROJECT_SOURCE_DIR})
add_dependencies(bench_gpu_sharing gpu_peer bench_gpu_tenant)
