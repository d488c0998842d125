option(COTENANT_USE_NVCC "Compile the built-in kernels to PTX, if there is a working nvcc" ON)

# Sets `result` to a command that compiles CUDA to PTX, or to nothing. It is for the oldest
# architecture that nvcc knows, as a driver translates PTX for any newer card.
function(cotenant_find_ptx_compiler result)
  set(${result} "" PARENT_SCOPE)
  if(NOT COTENANT_USE_NVCC)
    return()
  endif()
  find_program(COTENANT_NVCC nvcc HINTS ENV CUDA_HOME ENV CUDA_PATH PATHS /usr/local/cuda
               PATH_SUFFIXES bin)
  if(NOT COTENANT_NVCC)
    return()
  endif()

  execute_process(COMMAND ${COTENANT_NVCC} --list-gpu-arch OUTPUT_VARIABLE listing ERROR_QUIET)
  string(REGEX MATCHALL "compute_[0-9]+" architectures "${listing}")
  list(SORT architectures COMPARE NATURAL)
  list(POP_FRONT architectures oldest)
  set(command ${COTENANT_NVCC} -ptx -std=c++17 -arch=${oldest} -Wno-deprecated-gpu-targets
              -I${PROJECT_SOURCE_DIR}/include)

  # An nvcc may be too old for the kernel ABI, or reject the host's compiler.
  if(NOT COTENANT_NVCC_WORKS STREQUAL "${command}")
    execute_process(
      COMMAND ${command} ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/spin.cu
              -o ${CMAKE_CURRENT_BINARY_DIR}/trial.ptx
      RESULT_VARIABLE failed OUTPUT_QUIET ERROR_VARIABLE reason)
    if(failed)
      message(STATUS "Building without PTX, as ${COTENANT_NVCC} does not work: ${reason}")
      return()
    endif()
    set(COTENANT_NVCC_WORKS "${command}" CACHE INTERNAL "")
  endif()
  set(${result} ${command} PARENT_SCOPE)
endfunction()
