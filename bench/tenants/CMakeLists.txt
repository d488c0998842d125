add_library(bench_stamp MODULE stamp.c)
target_include_directories(bench_stamp PRIVATE ${PROJECT_SOURCE_DIR}/include)
set_target_properties(bench_stamp PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${CMAKE_RUNTIME_OUTPUT_DIRECTORY})

add_library(bench_lab STATIC ../lab.cpp)
target_link_libraries(bench_lab PUBLIC ct_client)
target_include_directories(bench_lab PUBLIC ${PROJECT_SOURCE_DIR})

add_executable(bench_tenants main.cpp crowd.cpp spooler.cpp fairness.cpp)
target_link_libraries(bench_tenants PRIVATE bench_lab)
add_dependencies(bench_tenants cotenant bench_stamp)
