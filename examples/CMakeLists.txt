# The tests run these against a daemon.
add_executable(example_sort_c sort.c)
add_executable(example_sort_cpp sort.cpp)
add_executable(example_farm farm/farm.cpp)
add_executable(example_edges graphs/edges.cpp)
foreach(example example_sort_c example_sort_cpp example_farm example_edges)
  target_link_libraries(${example} PRIVATE cotenant::cotenant)
endforeach()

add_library(example_farm_kernels MODULE farm/kernels.c)
target_include_directories(example_farm_kernels PRIVATE ${PROJECT_SOURCE_DIR}/include)
target_compile_options(example_farm_kernels PRIVATE -O3 -fno-sanitize=all)
target_link_libraries(example_farm_kernels PRIVATE m)
set_target_properties(example_farm_kernels PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${CMAKE_RUNTIME_OUTPUT_DIRECTORY})
