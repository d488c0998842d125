// Reference solutions. Where there is a choice, each uses another algorithm than its kernel.
#include <nettle/aes.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>

#include "samples/bytes.hpp"
#include "samples/machsuite.hpp"

namespace ct::samples {

Sample encrypt_block(const Sample& inputs) {
  aes256_ctx context{};
  aes256_set_encrypt_key(&context, from_bytes<std::uint8_t>(inputs[0]).data());
  auto block = from_bytes<std::uint8_t>(inputs[1]);
  aes256_encrypt(&context, block.size(), block.data(), block.data());
  return {to_bytes(block)};
}

Sample multiply_matrices(const Sample& inputs) {
  constexpr std::size_t kSide = 64;
  const auto a = from_bytes<double>(inputs[0]);
  const auto b = from_bytes<double>(inputs[1]);
  std::vector<double> product(a.size());
  for (std::size_t i = 0; i < kSide; ++i) {
    for (std::size_t k = 0; k < kSide; ++k) {
      for (std::size_t j = 0; j < kSide; ++j) {
        product[i * kSide + j] += a[i * kSide + k] * b[k * kSide + j];
      }
    }
  }
  return {to_bytes(product)};
}

// Shortest paths by Bellman-Ford.
Sample count_levels(const Sample& inputs) {
  constexpr std::uint32_t kLevels = 10;
  const auto ranges = from_bytes<std::uint32_t>(inputs[1]);
  const auto targets = from_bytes<std::uint32_t>(inputs[2]);
  std::vector<std::uint32_t> distances(ranges.size() / 2, kLevels);
  distances[from_bytes<std::uint32_t>(inputs[0])[0]] = 0;
  for (std::uint32_t pass = 0; pass < kLevels; ++pass) {
    for (std::size_t node = 0; node < distances.size(); ++node) {
      for (std::uint32_t edge = ranges[2 * node]; edge < ranges[2 * node + 1]; ++edge) {
        distances[targets[edge]] = std::min(distances[targets[edge]], distances[node] + 1);
      }
    }
  }
  std::vector<std::uint32_t> counts(kLevels);
  for (const std::uint32_t distance : distances) {
    if (distance < kLevels) ++counts[distance];
  }
  return {to_bytes(counts)};
}

// Value by value, searching for each one's row.
Sample multiply_sparse(const Sample& inputs) {
  const auto values = from_bytes<double>(inputs[0]);
  const auto columns = from_bytes<std::int32_t>(inputs[1]);
  const auto starts = from_bytes<std::int32_t>(inputs[2]);
  const auto vector = from_bytes<double>(inputs[3]);
  std::vector<double> product(vector.size());
  for (std::int32_t i = starts.front(); i < starts.back(); ++i) {
    const auto row = std::upper_bound(starts.begin(), starts.end(), i) - starts.begin() - 1;
    product[row] += values[i] * vector[columns[i]];
  }
  return {to_bytes(product)};
}

Sample count_matches(const Sample& inputs) {
  const Bytes& pattern = inputs[0];
  const Bytes& text = inputs[1];
  std::uint32_t matches = 0;
  for (std::size_t at = 0; at + pattern.size() <= text.size(); ++at) {
    if (std::equal(pattern.begin(), pattern.end(), &text[at])) ++matches;
  }
  return {scalar_bytes(matches)};
}

Sample sum_forces(const Sample& inputs) {
  const std::array axes = {from_bytes<double>(inputs[0]), from_bytes<double>(inputs[1]),
                           from_bytes<double>(inputs[2])};
  const auto neighbours = from_bytes<std::int32_t>(inputs[3]);
  const std::size_t atoms = axes[0].size();
  std::vector forces(axes.size(), std::vector<double>(atoms));
  for (std::size_t pair = 0; pair < neighbours.size(); ++pair) {
    const std::size_t atom = pair / (neighbours.size() / atoms);
    const auto offset = [&](std::size_t axis) {
      return axes[axis][atom] - axes[axis][neighbours[pair]];
    };
    const double distance = std::hypot(offset(0), offset(1), offset(2));
    const double strength = 1.5 * std::pow(distance, -14) - 2 * std::pow(distance, -8);
    for (std::size_t axis = 0; axis < axes.size(); ++axis) {
      forces[axis][atom] += offset(axis) * strength;
    }
  }
  return {to_bytes(forces[0]), to_bytes(forces[1]), to_bytes(forces[2])};
}

Sample sort_values(const Sample& inputs) {
  auto values = from_bytes<std::int32_t>(inputs[0]);
  std::sort(values.begin(), values.end());
  return {to_bytes(values)};
}

// Row by row, recording each cell's choice.
Sample align_sequences(const Sample& inputs) {
  struct Cell {
    int score;
    std::uint8_t from_a;  // letters that the last step takes
    std::uint8_t from_b;
  };
  const Bytes& a = inputs[0];
  const Bytes& b = inputs[1];
  std::vector table(a.size() + 1, std::vector<Cell>(b.size() + 1));
  for (std::size_t i = 0; i <= a.size(); ++i) {
    for (std::size_t j = i == 0 ? 1 : 0; j <= b.size(); ++j) {
      Cell best{INT32_MIN, 0, 0};
      const auto consider = [&](std::uint8_t from_a, std::uint8_t from_b, int gain) {
        const int score = table[i - from_a][j - from_b].score + gain;
        if (score > best.score) best = {score, from_a, from_b};
      };
      if (i > 0) consider(1, 0, -1);
      if (j > 0) consider(0, 1, -1);
      if (i > 0 && j > 0) consider(1, 1, a[i - 1] == b[j - 1] ? 1 : -1);
      table[i][j] = best;
    }
  }
  Sample aligned(2, Bytes(a.size() + b.size(), std::byte{'_'}));
  for (std::size_t i = a.size(), j = b.size(), at = 0; i + j > 0; ++at) {
    const Cell step = table[i][j];
    i -= step.from_a;
    j -= step.from_b;
    aligned[0][at] = step.from_a != 0 ? a[i] : std::byte{'-'};
    aligned[1][at] = step.from_b != 0 ? b[j] : std::byte{'-'};
  }
  return aligned;
}

// As a sum of shifted images.
Sample filter_image(const Sample& inputs) {
  constexpr std::size_t kRows = 128;
  constexpr std::size_t kColumns = 64;
  const auto image = from_bytes<std::uint32_t>(inputs[0]);
  const auto filter = from_bytes<std::uint32_t>(inputs[1]);
  std::vector<std::uint32_t> result(image.size());
  for (std::size_t tap = 0; tap < filter.size(); ++tap) {
    for (std::size_t row = 0; row + 2 < kRows; ++row) {
      for (std::size_t column = 0; column + 2 < kColumns; ++column) {
        result[row * kColumns + column] +=
            filter[tap] * image[(row + tap / 3) * kColumns + column + tap % 3];
      }
    }
  }
  return {to_bytes(result)};
}

Sample filter_grid(const Sample& inputs) {
  const auto weights = from_bytes<std::uint32_t>(inputs[0]);
  const auto grid = from_bytes<std::uint32_t>(inputs[1]);
  const auto at = [](std::size_t x, std::size_t y, std::size_t z) { return (x * 32 + y) * 16 + z; };
  auto result = grid;
  for (std::size_t x = 1; x < 31; ++x) {
    for (std::size_t y = 1; y < 31; ++y) {
      for (std::size_t z = 1; z < 15; ++z) {
        std::uint32_t& cell = result[at(x, y, z)];
        cell *= weights[0];
        for (const std::size_t neighbour : {at(x - 1, y, z), at(x + 1, y, z), at(x, y - 1, z),
                                            at(x, y + 1, z), at(x, y, z - 1), at(x, y, z + 1)}) {
          cell += weights[1] * grid[neighbour];
        }
      }
    }
  }
  return {to_bytes(result)};
}

// A direct DFT, with roots of its own.
Sample transform_signal(const Sample& inputs) {
  constexpr std::size_t kBits = 10;
  constexpr std::size_t kPoints = std::size_t{1} << kBits;
  const auto real = from_bytes<double>(inputs[0]);
  const auto imag = from_bytes<double>(inputs[1]);
  std::vector<double> cosines(kPoints);
  std::vector<double> sines(kPoints);
  for (std::size_t i = 0; i < kPoints; ++i) {
    const double angle = 2 * std::numbers::pi * static_cast<double>(i) / kPoints;
    cosines[i] = std::cos(angle);
    sines[i] = std::sin(angle);
  }
  std::vector<double> spectrum_real;
  std::vector<double> spectrum_imag;
  for (std::size_t place = 0; place < kPoints; ++place) {
    std::size_t frequency = 0;
    for (std::size_t bit = 0; bit < kBits; ++bit) frequency = 2 * frequency + (place >> bit) % 2;
    double sum_real = 0;
    double sum_imag = 0;
    for (std::size_t time = 0; time < kPoints; ++time) {
      const std::size_t root = frequency * time % kPoints;
      sum_real += real[time] * cosines[root] + imag[time] * sines[root];
      sum_imag += imag[time] * cosines[root] - real[time] * sines[root];
    }
    spectrum_real.push_back(sum_real);
    spectrum_imag.push_back(sum_imag);
  }
  return {to_bytes(spectrum_real), to_bytes(spectrum_imag)};
}

}  // namespace ct::samples
