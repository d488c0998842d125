# 64-bit ARMv8, as in a Zynq UltraScale+.
set(CMAKE_SYSTEM_PROCESSOR aarch64)
set(architecture aarch64)
set(triplet aarch64-linux-gnu)
set(qemu qemu-aarch64)
set(qemu_cpu cortex-a53)
include(${CMAKE_CURRENT_LIST_DIR}/debian.cmake)
