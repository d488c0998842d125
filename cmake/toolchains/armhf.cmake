# 32-bit ARMv7 with hardware floating point, as in a Zynq-7000.
set(CMAKE_SYSTEM_PROCESSOR armv7l)
set(architecture armhf)
set(triplet arm-linux-gnueabihf)
set(qemu qemu-arm)
set(qemu_cpu cortex-a9)
include(${CMAKE_CURRENT_LIST_DIR}/debian.cmake)
