// What `cotenant stream` sends and saves: PGM images, a NumPy array, or raw words.
#pragma once

#include <optional>
#include <string>

#include "formats/npy.hpp"

namespace ct::cli {

struct StreamInput {
  formats::Array array;  // its data is what is sent
  bool is_pgm = false;
};

Result<StreamInput> load_stream_input(const std::string& path);

// As its name says, if that ends in .pgm, .npy, .raw or .bin; otherwise as PGM if the input was.
Result<void> save_stream_output(const std::string& path, const StreamInput& input,
                                std::string_view data);

}  // namespace ct::cli
