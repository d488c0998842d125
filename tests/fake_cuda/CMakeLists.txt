# A stand-in for libcuda. A test links fake_cuda_image, which gives it image.hpp and the library's
# path as COTENANT_FAKE_CUDA_LIBRARY.
add_library(fake_cuda SHARED compiler.cpp contexts.cpp memory.cpp modules.cpp streams.cpp)
target_link_libraries(fake_cuda PRIVATE ct_kernels ct_os)
target_link_options(fake_cuda PRIVATE -Wl,--exclude-libs,ALL)

add_library(fake_cuda_image INTERFACE)
target_include_directories(fake_cuda_image INTERFACE ${PROJECT_SOURCE_DIR})
target_compile_definitions(fake_cuda_image INTERFACE
                           COTENANT_FAKE_CUDA_LIBRARY="$<TARGET_FILE:fake_cuda>")
add_dependencies(fake_cuda_image fake_cuda)
