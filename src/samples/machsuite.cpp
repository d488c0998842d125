#include "samples/machsuite.hpp"

#include <array>

namespace ct::samples {
namespace {

constexpr std::string_view kGraph =
    "in u32 start, in u32 nodes[256][2], in u32 edges[4096], out u32 level_counts[10]";

constexpr std::array<Problem, 12> kProblems = {{
    {"aes", "in u8 key[32], in u8 plain[16], out u8 cipher[16]", false, draw_key_and_block,
     encrypt_block},
    {"blocked", "in f64 a[64][64], in f64 b[64][64], out f64 product[64][64]", false, draw_matrices,
     multiply_matrices},
    {"bulk", kGraph, false, draw_graph, count_levels},
    {"crs",
     "in f64 values[1666], in i32 columns[1666], in i32 row_starts[495], in f64 vector[494], "
     "out f64 product[494]",
     false, draw_sparse_system, multiply_sparse},
    {"kmp", "in u8 pattern[4], in u8 text[n], out u32 matches", true, draw_pattern_and_text,
     count_matches},
    {"knn",
     "in f64 x[256], in f64 y[256], in f64 z[256], in i32 neighbours[256][16], "
     "out f64 force_x[256], out f64 force_y[256], out f64 force_z[256]",
     false, draw_atoms, sum_forces},
    {"merge", "in i32 values[2048], out i32 sorted[2048]", false, draw_unsorted, sort_values},
    {"nw", "in u8 a[128], in u8 b[128], out u8 aligned_a[256], out u8 aligned_b[256]", true,
     draw_sequences, align_sequences},
    {"queue", kGraph, false, draw_graph, count_levels},
    {"stencil2d", "in i32 image[128][64], in i32 filter[3][3], out i32 result[128][64]", false,
     draw_image_and_filter, filter_image},
    {"stencil3d", "in i32 weights[2], in i32 grid[32][32][16], out i32 result[32][32][16]", false,
     draw_weights_and_grid, filter_grid},
    {"strided",
     "in f64 real[1024], in f64 imag[1024], in f64 twiddle_real[512], in f64 twiddle_imag[512], "
     "out f64 spectrum_real[1024], out f64 spectrum_imag[1024]",
     false, draw_signal, transform_signal},
}};

}  // namespace

std::span<const std::string_view> machsuite_kernels() {
  static constexpr auto kNames = [] {
    std::array<std::string_view, kProblems.size()> names;
    for (std::size_t i = 0; i < names.size(); ++i) names[i] = kProblems[i].name;
    return names;
  }();
  return kNames;
}

const Problem* find_problem(std::string_view name) {
  for (const Problem& problem : kProblems) {
    if (problem.name == name) return &problem;
  }
  return nullptr;
}

}  // namespace ct::samples
