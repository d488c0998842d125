add_library(commands_own_kernels MODULE own_kernels.c)
target_include_directories(commands_own_kernels PRIVATE ${PROJECT_SOURCE_DIR}/include)

cotenant_test(commands_test
  SOURCES fixture.cpp call_test.cpp demo_test.cpp replay_test.cpp
  LINKS ct_formats ct_samples ct_os
  LABELS commands)
target_compile_definitions(commands_test PRIVATE
  COTENANT_PROGRAM="$<TARGET_FILE:cotenant>"
  COTENANT_OWN_KERNELS="$<TARGET_FILE:commands_own_kernels>")
add_dependencies(commands_test cotenant commands_own_kernels)
