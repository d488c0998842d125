add_executable(bench_sim main.cpp speed.cpp scale.cpp)
target_link_libraries(bench_sim PRIVATE ct_sim ct_truth ct_os)
target_include_directories(bench_sim PRIVATE ${PROJECT_SOURCE_DIR})

find_package(PkgConfig QUIET)
if(PkgConfig_FOUND)
  pkg_search_module(SIMGRID QUIET IMPORTED_TARGET simgrid)
endif()
# Later releases changed how an activity reports its end.
if(NOT SIMGRID_FOUND OR SIMGRID_VERSION VERSION_LESS 3.32 OR SIMGRID_VERSION VERSION_GREATER 3.32)
  return()
endif()

add_executable(bench_simgrid simgrid_peer.cpp)
target_link_libraries(bench_simgrid PRIVATE ct_os PkgConfig::SIMGRID)
add_dependencies(bench_sim bench_simgrid)

# It fails if a makespan or a mean response differs. The speeds that it prints are not judged.
add_test(NAME Bench.SimulatorAgreesWithSimGrid COMMAND bench_sim speed --jobs 2000 --rounds 1)
set_tests_properties(Bench.SimulatorAgreesWithSimGrid PROPERTIES LABELS bench TIMEOUT 300)
