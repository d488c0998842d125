find_package(PkgConfig QUIET)
if(PkgConfig_FOUND)
  pkg_search_module(STARPU QUIET IMPORTED_TARGET starpu-1.4 starpu-1.3)
endif()
if(NOT STARPU_FOUND)
  return()
endif()

add_executable(bench_starpu starpu_peer.cpp)
target_link_libraries(bench_starpu PRIVATE ct_os PkgConfig::STARPU)

add_executable(bench_dispatch compare.cpp)
target_link_libraries(bench_dispatch PRIVATE ct_os)
add_dependencies(bench_dispatch bench_starpu cotenant)
