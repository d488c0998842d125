add_library(conformance_kernels MODULE kernels.cu)
set_source_files_properties(kernels.cu PROPERTIES LANGUAGE CXX)
target_include_directories(conformance_kernels PRIVATE ${PROJECT_SOURCE_DIR}/include)

# Objects, since nothing refers to a test. The kernels are embedded so that a test program can be
# carried to another machine alone.
add_library(conformance_suite OBJECT harness.cpp builtins.cpp arguments.cpp scratch.cpp
                                     chunks.cpp images.cpp gpu.cpp)
cotenant_embed(conformance_suite conformance_source ${CMAKE_CURRENT_SOURCE_DIR}/kernels.cu)
cotenant_embed(conformance_suite conformance_shared_object $<TARGET_FILE:conformance_kernels>)
target_link_libraries(conformance_suite PUBLIC ct_cuda ct_kernels ct_samples GTest::gmock)
target_compile_definitions(conformance_suite PRIVATE COTENANT_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
target_compile_options(conformance_suite PRIVATE -O0)

# What holds for FPGAs alone. tests/fake_shuffler and tests/rtl/driver run both suites.
add_library(fpga_conformance_suite OBJECT fpga/harness.cpp fpga/tenants.cpp fpga/residency.cpp
                                          fpga/faults.cpp fpga/artico3.cpp)
target_link_libraries(fpga_conformance_suite PUBLIC ct_fpga_device GTest::gmock)
target_include_directories(fpga_conformance_suite PUBLIC ${PROJECT_SOURCE_DIR})
target_compile_options(fpga_conformance_suite PRIVATE -O0)

cotenant_test(conformance_test SOURCES without_gpu_test.cpp
              LINKS conformance_suite ct_cpu fake_cuda_image LABELS conformance)
cotenant_test(conformance_cuda_test SOURCES real_gpu_test.cpp compiler_test.cpp
              LINKS conformance_suite LABELS cuda)
cotenant_test(conformance_opencl_test SOURCES opencl_test.cpp
              LINKS conformance_suite ct_opencl LABELS opencl)
