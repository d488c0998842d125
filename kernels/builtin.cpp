#include "kernels/builtin.hpp"

#include <string>

#define CT_BUILTINS(X)                                          \
  X(aes, "Encrypts a block with AES-256")                       \
  X(blocked, "Multiplies two 64x64 matrices")                   \
  X(bulk, "Breadth-first search, by sweeps")                    \
  X(crs, "Multiplies a sparse matrix by a vector")              \
  X(kmp, "Counts a pattern's matches in a text")                \
  X(knn, "Forces between neighbouring atoms")                   \
  X(merge, "Sorts 2,048 integers")                              \
  X(nw, "Aligns two sequences")                                 \
  X(queue, "Breadth-first search, with a queue")                \
  X(stencil2d, "Applies a 3x3 filter to an image")              \
  X(stencil3d, "Applies a seven-point stencil to a grid")       \
  X(strided, "A 1,024-point FFT")                               \
  X(sort, "Sorts numbers, of any count")                        \
  X(vadd, "Adds two vectors")                                   \
  X(matmul, "Multiplies two 32x32 integer matrices")            \
  X(gaussian, "Blurs a 128x128 frame")                          \
  X(sobel, "Finds the edges in a 128x128 frame")                \
  X(blur, "Blurs an image of any size")                         \
  X(gradient, "Sobel's gradient of an image of any size")       \
  X(ridges, "Canny's thin edges, weak and strong")              \
  X(hysteresis, "Keeps the weak edges that touch strong ones")  \
  X(tiles, "Cuts 96x96 views from an image")                    \
  X(fast, "Finds a tile's FAST-9 corners")                      \
  X(brief, "Describes corners with BRIEF-256")                  \
  X(hamming, "Finds each descriptor's nearest in a map")        \
  X(homography, "Fits a homography by RANSAC")                  \
  X(sgemm, "Multiplies two 256x256 matrices")                   \
  X(binomial, "Prices options on a binomial tree")              \
  X(fdtd, "Steps an electromagnetic field")                     \
  X(spmv, "Multiplies a sparse matrix of any size by a vector") \
  X(triad, "Probe: memory bandwidth")                           \
  X(gather, "Probe: random reads from memory")                  \
  X(cached, "Probe: random reads from the cache")               \
  X(chase, "Probe: memory latency")                             \
  X(fma, "Probe: arithmetic")                                   \
  X(histogram, "Probe: scattered additions")                    \
  X(stencil, "Probe: streaming with reuse")                     \
  X(gemm, "Probe: a dense matrix product")                      \
  X(options, "Probe: special functions")                        \
  X(upload, "Probe: large transfers")                           \
  X(tiny, "Probe: small transfers")                             \
  X(empty, "Does nothing")                                      \
  X(spin, "Computes for a chosen number of rounds")

// The setup is weak, and so null for a kernel that defines none.
#define CT_DECLARE(name, summary)                                \
  extern "C" const char cotenant_declaration_##name[];           \
  extern "C" void cotenant_kernel_##name(const cotenant_group*); \
  extern "C" [[gnu::weak]] void cotenant_setup_##name(const cotenant_group*);
CT_BUILTINS(CT_DECLARE)

#define CT_DESCRIBE(name, summary) \
  {#name, summary, cotenant_declaration_##name, cotenant_kernel_##name, cotenant_setup_##name},

namespace ct {

std::string_view portable_kernel_file(std::string_view name);  // embedded by the build

std::string_view builtin_opencl_source(std::string_view name) {
  return portable_kernel_file(std::string(name) + ".cu");
}

std::span<const BuiltinKernel> builtin_kernels() {
  static const BuiltinKernel kernels[] = {CT_BUILTINS(CT_DESCRIBE)};
  return kernels;
}

const BuiltinKernel* find_builtin(std::string_view name) {
  for (const BuiltinKernel& kernel : builtin_kernels()) {
    if (kernel.name == name) return &kernel;
  }
  return nullptr;
}

}  // namespace ct
