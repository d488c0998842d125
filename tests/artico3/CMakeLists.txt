function(artico3_test name label)
  cotenant_test(${name} SOURCES ${ARGN} LINKS artico3_model ct_fpga LABELS ${label})
  target_compile_definitions(${name} PRIVATE COTENANT_CACHE="${COTENANT_DESIGN_CACHE}")
endfunction()

add_library(artico3_model STATIC model.cpp)
target_link_libraries(artico3_model PUBLIC test_support libartico3)
target_compile_options(artico3_model PRIVATE -O0)

artico3_test(artico3_cpu_test artico3 library_test.cpp run_test.cpp)
if(COTENANT_VERILATOR)
  artico3_test(artico3_rtl_test rtl rtl_test.cpp)
endif()
