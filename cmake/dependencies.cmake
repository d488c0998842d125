find_package(Threads REQUIRED)
find_package(GTest QUIET)

function(cotenant_require_header header package)
  string(MAKE_C_IDENTIFIER "COTENANT_INCLUDE_${header}" variable)
  find_path(${variable} ${header})
  if(NOT ${variable})
    message(FATAL_ERROR "${header} is missing. Run ./scripts/setup, or install ${package}.")
  endif()
  include_directories(SYSTEM ${${variable}})
endfunction()

cotenant_require_header(fmt/core.h libfmt-dev)
cotenant_require_header(tl/expected.hpp libexpected-dev)
cotenant_require_header(CLI/CLI.hpp libcli11-dev)
cotenant_require_header(nlohmann/json.hpp nlohmann-json3-dev)
cotenant_require_header(hwloc.h libhwloc-dev)
cotenant_require_header(nettle/sha2.h nettle-dev)
cotenant_require_header(sqlite3.h libsqlite3-dev)
cotenant_require_header(libsvm/svm.h libsvm-dev)
cotenant_require_header(yaml-cpp/yaml.h libyaml-cpp-dev)
cotenant_require_header(coin/Clp_C_Interface.h coinor-libclp-dev)
cotenant_require_header(event2/http.h libevent-dev)

find_path(COTENANT_EIGEN Eigen/Core PATH_SUFFIXES eigen3)
if(NOT COTENANT_EIGEN)
  message(FATAL_ERROR "Eigen is missing. Run ./scripts/setup, or install libeigen3-dev.")
endif()

# The dashboard's plotting library is built into the program, with its licence. The script itself
# begins with a notice, and systems that leave out /usr/share/doc have no more than that.
find_file(COTENANT_DYGRAPHS_SCRIPT dygraph.min.js PATHS /usr/share/javascript/dygraphs)
find_file(COTENANT_DYGRAPHS_LICENCE copyright PATHS /usr/share/doc/libjs-dygraphs NO_DEFAULT_PATH)
set(COTENANT_DYGRAPHS)
if(COTENANT_DYGRAPHS_SCRIPT)
  set(COTENANT_DYGRAPHS ${COTENANT_DYGRAPHS_SCRIPT})
  if(COTENANT_DYGRAPHS_LICENCE)
    configure_file(${COTENANT_DYGRAPHS_LICENCE} dygraph-licence.txt COPYONLY)
    list(APPEND COTENANT_DYGRAPHS ${PROJECT_BINARY_DIR}/dygraph-licence.txt)
  endif()
else()
  message(STATUS "libjs-dygraphs is missing, so the dashboard will have no line charts")
endif()

# The archives of these names if the compiler finds them all, and otherwise the `fallback`.
function(cotenant_prefer_archives variable fallback)
  set(archives)
  if(CMAKE_SYSROOT)
    set(sysroot --sysroot=${CMAKE_SYSROOT})
  endif()
  foreach(name ${ARGN})
    execute_process(COMMAND ${CMAKE_CXX_COMPILER} ${sysroot} -print-file-name=${name}
                    OUTPUT_VARIABLE path OUTPUT_STRIP_TRAILING_WHITESPACE)
    if(IS_ABSOLUTE "${path}")
      list(APPEND archives ${path})
    elseif(name STREQUAL libquadmath.a)
      # Only some processors have it, or need it.
    elseif(COTENANT_STATIC)
      message(FATAL_ERROR "${name} is missing. Run ./scripts/setup.")
    else()
      message(STATUS "${name} is missing, so the program will start more slowly")
      set(archives ${fallback})
      break()
    endif()
  endforeach()
  set(${variable} ${archives} PARENT_SCOPE)
endfunction()

# Only the simulator uses these, but every worker would load them: CLP's shared libraries double the
# time that a process takes to start. The reference LAPACK is named, as OpenBLAS starts threads.
cotenant_prefer_archives(COTENANT_CLP "Clp;CoinUtils" libClp.a libCoinUtils.a lapack/liblapack.a
                         blas/libblas.a libgfortran.a libquadmath.a libbz2.a libz.a)
cotenant_prefer_archives(COTENANT_YAML yaml-cpp libyaml-cpp.a)
cotenant_prefer_archives(COTENANT_SQLITE sqlite3 libsqlite3.a)

# Each shared library adds to the start of every `submit` and every worker.
cotenant_prefer_archives(COTENANT_HWLOC hwloc libhwloc.a)
cotenant_prefer_archives(COTENANT_NETTLE nettle libnettle.a)
cotenant_prefer_archives(COTENANT_SVM svm libsvm.a)
cotenant_prefer_archives(COTENANT_LIBEVENT "event_extra;event_core" libevent_extra.a libevent_core.a)
