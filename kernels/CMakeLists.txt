cotenant_library(kernels LINKS ct_core TEST_LINKS ct_samples ${CMAKE_DL_LIBS})
target_include_directories(ct_kernels PUBLIC ${PROJECT_SOURCE_DIR})
cotenant_embed(ct_kernels kernel_header ${PROJECT_SOURCE_DIR}/include/cotenant/kernel.h)

# Each source is compiled twice. As C++, it is the CPU variant.
file(GLOB sources CONFIGURE_DEPENDS *.cu accelerators/*.cu machsuite/*.cu numeric/*.cu probes/*.cu
                                    vision/*.cu)
target_sources(ct_kernels PRIVATE ${sources})
set_source_files_properties(${sources} PROPERTIES LANGUAGE CXX COMPILE_OPTIONS -O3)

# Highway has this file include itself, once for each instruction set.
target_sources(ct_kernels PRIVATE simd/routines.cpp)
set_source_files_properties(simd/routines.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

# These are OpenCL C too.
file(GLOB portable CONFIGURE_DEPENDS empty.cu spin.cu accelerators/matmul.cu accelerators/vadd.cu
                                     numeric/*.cu)
cotenant_embed_files(ct_kernels portable_kernel_file ${portable})

# Each header follows those that it includes.
set(headers common.h machsuite/graph.h probes/probe.h probes/doubling.h probes/lookups.h
            vision/geometry.h vision/window.h)
list(TRANSFORM headers PREPEND ${CMAKE_CURRENT_SOURCE_DIR}/)
set(cuda_source ${CMAKE_CURRENT_BINARY_DIR}/builtin.cu)
add_custom_command(
  OUTPUT ${cuda_source}
  COMMAND ${CMAKE_COMMAND} "-DINPUTS=${headers};${sources}" -DOUTPUT=${cuda_source}
          -P ${CMAKE_CURRENT_SOURCE_DIR}/concatenate.cmake
  DEPENDS ${headers} ${sources} concatenate.cmake
  VERBATIM)
cotenant_embed(ct_kernels builtin_cuda_source ${cuda_source})

include(nvcc.cmake)
cotenant_find_ptx_compiler(compile_to_ptx)
if(compile_to_ptx)
  set(ptx ${CMAKE_CURRENT_BINARY_DIR}/builtin.ptx)
  add_custom_command(
    OUTPUT ${ptx}
    COMMAND ${compile_to_ptx} ${cuda_source} -o ${ptx}
    DEPENDS ${cuda_source} ${PROJECT_SOURCE_DIR}/include/cotenant/kernel.h
    VERBATIM)
else()
  set(ptx ${CMAKE_CURRENT_BINARY_DIR}/none.ptx)
  file(CONFIGURE OUTPUT ${ptx} CONTENT "")
endif()
cotenant_embed(ct_kernels builtin_cuda_ptx ${ptx})
