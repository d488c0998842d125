if(NOT COTENANT_VERILATOR)
  return()
endif()

cotenant_test(designs_test
  SOURCES build_test.cpp builtin_designs_test.cpp slot_bench.cpp verilog_commands_test.cpp
          wrapper_test.cpp
  LINKS test_support ct_verilog ct_kernels ct_samples
  LABELS rtl)
cotenant_embed_designs(designs_test wrapper_test_images SOURCES probe.sv small_filter.sv
                       LIBRARIES ${PROJECT_SOURCE_DIR}/hw/kernels/lib)
target_compile_definitions(designs_test PRIVATE COTENANT_DESIGN_CACHE="${COTENANT_DESIGN_CACHE}")
