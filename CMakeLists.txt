cmake_minimum_required(VERSION 3.22)
project(cotenant VERSION 0.1.0 LANGUAGES C CXX)

option(COTENANT_STATIC "Link statically whatever has an archive, except glibc" OFF)
option(COTENANT_WERROR "Treat compiler warnings as errors" OFF)
option(COTENANT_UNITY "Compile a dozen sources at a time, which makes a first build much quicker" ON)
set(COTENANT_SANITIZE "" CACHE STRING "A value for -fsanitize=")

include(GNUInstallDirs)
include(cmake/compiler.cmake)
include(cmake/dependencies.cmake)
include(cmake/targets.cmake)
include(cmake/embed.cmake)
include(cmake/verilator.cmake)
include(cmake/designs.cmake)
enable_testing()

foreach(folder
    src/core src/learn src/learn/automatic src/learn/online src/learn/offline src/learn/registry
    src/knowledge src/sched src/variants src/engine src/os src/wire src/formats src/sim src/scoring src/samples kernels
    src/sensors src/trace src/energy src/web
    src/config src/spool src/store src/launch src/truth src/bound src/workloads src/thesis
    src/fpga src/fpga/bitstream src/fpga/verilog src/fpga/sim src/fpga/boards
    src/device/cpu src/device/cuda src/device/fpga src/device/opencl
    src/worker src/external src/daemon src/client src/artico3 src/replay src/locate
    src/svg src/experiment src/report src/cli src/cli/fpga
    python examples bench/dispatch bench/fpga bench/gpu bench/sim bench/tenants bench/farm bench/trace
    bench/variants bench/vision tests)
  add_subdirectory(${folder})
endforeach()
include(cmake/install.cmake)
