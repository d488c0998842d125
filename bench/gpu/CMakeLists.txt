add_executable(bench_gpu_probes probes.cpp)
target_link_libraries(bench_gpu_probes PRIVATE ct_cuda ct_samples)

add_library(bench_gpu_support STATIC crew.cpp servers.cpp energy.cpp)
target_link_libraries(bench_gpu_support PUBLIC ct_os ${CMAKE_DL_LIBS})
target_include_directories(bench_gpu_support PUBLIC ${PROJECT_SOURCE_DIR})

add_executable(bench_gpu_mixes mixes.cpp mix_runner.cpp)
target_link_libraries(bench_gpu_mixes PRIVATE bench_gpu_support ct_cuda ct_cpu ct_replay)

add_executable(bench_gpu_schedule schedule.cpp schedule_report.cpp daemon_trial.cpp peer_trial.cpp)
target_link_libraries(bench_gpu_schedule PRIVATE bench_gpu_support ct_replay)
add_dependencies(bench_gpu_schedule cotenant)

# It fails unless every output of every job is verified.
add_test(NAME Bench.ScheduleVerifiesMachSuiteOnCpuSlots
         COMMAND bench_gpu_schedule ${PROJECT_SOURCE_DIR}/examples/jobs/machsuite.csv one-slot
                 --on cpu --scale 0.001 --seeds 1)
set_tests_properties(Bench.ScheduleVerifiesMachSuiteOnCpuSlots PROPERTIES LABELS bench TIMEOUT 300)

# The peers are ordinary CUDA programs, and bench_gpu_sharing means nothing without them.
if(NOT COTENANT_USE_NVCC OR NOT COTENANT_NVCC_WORKS)
  return()
endif()

set(COTENANT_PEER_ARCH sm_90 CACHE STRING "The oldest GPU that the benchmark's peers run on")
foreach(name peer queue_peer)
  set(program ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/bench_gpu_${name})
  add_custom_command(
    OUTPUT ${program}
    COMMAND ${COTENANT_NVCC} -O3 -std=c++17 -arch=${COTENANT_PEER_ARCH}
            ${CMAKE_CURRENT_SOURCE_DIR}/${name}.cu -o ${program}
    DEPENDS ${name}.cu peer_kernels.cuh peer_probes.cuh protocol.hpp queue.hpp
    VERBATIM)
  add_custom_target(gpu_${name} DEPENDS ${program})
endforeach()
add_dependencies(bench_gpu_schedule gpu_queue_peer)

add_executable(bench_gpu_tenant tenant.cpp)
target_link_libraries(bench_gpu_tenant PRIVATE libcotenant ct_samples)
target_include_directories(bench_gpu_tenant PRIVATE ${PROJECT_SOURCE_DIR})
# So that bin/ and lib/ can be carried to a machine with a GPU.
set_target_properties(bench_gpu_tenant PROPERTIES BUILD_RPATH_USE_ORIGIN ON)

add_executable(bench_gpu_sharing sharing.cpp report.cpp)
target_link_libraries(bench_gpu_sharing PRIVATE bench_gpu_support)
add_dependencies(bench_gpu_sharing gpu_peer bench_gpu_tenant)
