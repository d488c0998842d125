add_library(fake_boards STATIC fake_fpga.cpp fake_kernel.cpp fake_nodes.cpp)
target_link_libraries(fake_boards PUBLIC ct_boards)
target_include_directories(fake_boards PUBLIC ${PROJECT_SOURCE_DIR})
target_compile_options(fake_boards PRIVATE -O0)

cotenant_test(fake_boards_test
  SOURCES bitstream_test.cpp board_file_test.cpp loading_test.cpp transports_test.cpp
  LINKS fake_boards
  LABELS boards)
cotenant_test(board_commands_test SOURCES commands_test.cpp LINKS fake_boards test_support
              LABELS boards)
