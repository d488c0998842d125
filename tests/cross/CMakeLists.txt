# What scripts/cross builds and runs under qemu-user.
add_library(exec_through_qemu MODULE exec_through_qemu.c)
set(emulator ${CMAKE_CROSSCOMPILING_EMULATOR}
             -E LD_PRELOAD=${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/libexec_through_qemu.so)
list(JOIN emulator "\",\"" strings)
target_compile_definitions(exec_through_qemu PRIVATE "EMULATOR=\"${strings}\"")

# bin/emulate PROGRAM ARGUMENT... runs a program of this build.
list(JOIN emulator "' '" words)
file(GENERATE OUTPUT ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/emulate
     CONTENT "#!/bin/sh\nexec '${words}' \"$@\"\n"
     FILE_PERMISSIONS OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)

add_library(cross_kernel MODULE ${PROJECT_SOURCE_DIR}/examples/kernel_template.c)
target_include_directories(cross_kernel PRIVATE ${PROJECT_SOURCE_DIR}/include)
set_target_properties(cross_kernel PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${CMAKE_RUNTIME_OUTPUT_DIRECTORY})

add_custom_target(cross_tests DEPENDS cotenant libcotenant example_sort_c exec_through_qemu cross_kernel)
add_test(NAME cross.smoke COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/smoke.sh ${CMAKE_RUNTIME_OUTPUT_DIRECTORY})
set_tests_properties(cross.smoke PROPERTIES TIMEOUT 900)

# Emulated, each of these would take many minutes. RepeatsItselfFromASeed runs shorter storms.
set(engine_filter --gtest_filter=-*.KeepsTheRulesAndEndsEveryJob/*:*.TakesOverFromAnyOther/*)
# What kernels' arguments pass through. The rest is as slow.
set(formats_filter --gtest_filter=Elements.*:Npy.*:Pgm.*)

# Each program runs whole, since qemu translates it anew at every start.
foreach(name core os wire engine client formats fpga fake_boards fake_shuffler)
  add_dependencies(cross_tests ${name}_test)
  add_test(NAME cross.${name} COMMAND ${emulator} $<TARGET_FILE:${name}_test>
                                      --gtest_brief=1 ${${name}_filter})
  set_tests_properties(cross.${name} PROPERTIES TIMEOUT 1800)
endforeach()
