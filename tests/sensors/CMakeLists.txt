# A stand-in for libnvidia-ml, which a test finds as beside_tests("libfake_nvml.so").
add_library(fake_nvml MODULE fake_nvml.cpp)
target_link_libraries(fake_nvml PRIVATE ct_os)
target_link_options(fake_nvml PRIVATE -Wl,--exclude-libs,ALL)
set_target_properties(fake_nvml PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${CMAKE_RUNTIME_OUTPUT_DIRECTORY})
