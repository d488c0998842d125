add_executable(bench_locate locate.cpp)
target_link_libraries(bench_locate PRIVATE bench_lab ct_formats)
add_dependencies(bench_locate cotenant)

# Debian's CMake files for OpenCV come only with all its modules.
find_path(COTENANT_OPENCV opencv2/features2d.hpp PATH_SUFFIXES opencv4)
if(NOT COTENANT_OPENCV)
  return()
endif()
add_library(opencv_peer INTERFACE)
target_include_directories(opencv_peer SYSTEM INTERFACE ${COTENANT_OPENCV})
target_link_libraries(opencv_peer INTERFACE opencv_features2d opencv_imgcodecs opencv_imgproc opencv_core)
target_compile_options(opencv_peer INTERFACE -Wno-deprecated-enum-enum-conversion)

add_executable(bench_opencv opencv.cpp popcount_peer.cpp)
target_link_libraries(bench_opencv PRIVATE ct_kernels ct_locate opencv_peer)
if(CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
  set_source_files_properties(popcount_peer.cpp PROPERTIES COMPILE_OPTIONS "-O3;-march=native"
                                                           SKIP_UNITY_BUILD_INCLUSION ON)
endif()
