# Debian's cross compiler for `triplet`, with the libraries that scripts/sysroot unpacks for `architecture`.
set(CMAKE_SYSTEM_NAME Linux)
set(CMAKE_C_COMPILER ${triplet}-gcc)
set(CMAKE_CXX_COMPILER ${triplet}-g++)
set(CMAKE_LIBRARY_ARCHITECTURE ${triplet})

get_filename_component(CMAKE_SYSROOT ${CMAKE_CURRENT_LIST_DIR}/../../build/sysroot/${architecture} ABSOLUTE)
if(NOT EXISTS ${CMAKE_SYSROOT}/packages)
  message(FATAL_ERROR "The libraries for ${architecture} are missing. Run ./scripts/sysroot ${architecture}.")
endif()
# With a sysroot, the linker would not look there for what a shared library needs.
set(CMAKE_EXE_LINKER_FLAGS_INIT -Wl,-rpath-link,/usr/${triplet}/lib)
set(CMAKE_FIND_ROOT_PATH_MODE_PROGRAM NEVER)
set(CMAKE_FIND_ROOT_PATH_MODE_LIBRARY ONLY)
set(CMAKE_FIND_ROOT_PATH_MODE_INCLUDE ONLY)
set(CMAKE_FIND_ROOT_PATH_MODE_PACKAGE ONLY)

find_program(COTENANT_QEMU ${qemu})
if(COTENANT_QEMU)
  set(CMAKE_CROSSCOMPILING_EMULATOR ${COTENANT_QEMU} -cpu ${qemu_cpu} -L /usr/${triplet})
endif()
