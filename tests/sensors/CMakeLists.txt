# A stand-in for libnvidia-ml, which a test finds as beside_tests("libfake_nvml.so").
add_library(fake_nvml MODULE fake_nvml.cpp)
target_link_libraries(fake_nvml PRIVATE ct_os)
target_link_options(fake_nvml PRIVATE -Wl,--exclude-libs,ALL)
set_target_properties(fake_nvml PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${CMAKE_RUNTIME_OUTPUT_DIRECTORY})

cotenant_test(sampler_test
  SOURCES alveo_test.cpp hwmon_test.cpp machine_test.cpp main.cpp nvml_test.cpp rapl_test.cpp
  LINKS ct_sensors
  LABELS live-sensors)
add_dependencies(sampler_test fake_nvml)

cotenant_test(sensors_command_test SOURCES command_test.cpp LINKS test_support fake_cuda_image
              LABELS sensors)
add_dependencies(sensors_command_test fake_nvml)
