// MachSuite's problems: their shapes, random instances, and reference solutions.
#pragma once

#include <string_view>

#include "core/rng.hpp"
#include "samples/samples.hpp"

namespace ct::samples {

struct Problem {
  std::string_view name;
  std::string_view parameters;  // one to each section of MachSuite's files, inputs first
  bool is_text;                 // its sections hold letters, not numbers
  Sample (*draw_inputs)(Rng& rng);
  Sample (*solve)(const Sample& inputs);  // returns the outputs; the inputs must be valid
};

// Null if there is none.
const Problem* find_problem(std::string_view name);

Sample draw_key_and_block(Rng& rng);
Sample draw_matrices(Rng& rng);
Sample draw_graph(Rng& rng);
Sample draw_sparse_system(Rng& rng);
Sample draw_pattern_and_text(Rng& rng);
Sample draw_atoms(Rng& rng);
Sample draw_unsorted(Rng& rng);
Sample draw_sequences(Rng& rng);
Sample draw_image_and_filter(Rng& rng);
Sample draw_weights_and_grid(Rng& rng);
Sample draw_signal(Rng& rng);

Sample encrypt_block(const Sample& inputs);
Sample multiply_matrices(const Sample& inputs);
Sample count_levels(const Sample& inputs);
Sample multiply_sparse(const Sample& inputs);
Sample count_matches(const Sample& inputs);
Sample sum_forces(const Sample& inputs);
Sample sort_values(const Sample& inputs);
Sample align_sequences(const Sample& inputs);
Sample filter_image(const Sample& inputs);
Sample filter_grid(const Sample& inputs);
Sample transform_signal(const Sample& inputs);

}  // namespace ct::samples
