# The tests run these against a daemon.
add_executable(example_sort_c sort.c)
add_executable(example_sort_cpp sort.cpp)
target_link_libraries(example_sort_c PRIVATE cotenant::cotenant)
target_link_libraries(example_sort_cpp PRIVATE cotenant::cotenant)
