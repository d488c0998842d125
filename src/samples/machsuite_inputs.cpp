// Random instances of MachSuite's problems, in the sizes of its own files.
#include <algorithm>
#include <cmath>
#include <numbers>

#include "samples/bytes.hpp"
#include "samples/machsuite.hpp"

namespace ct::samples {
namespace {

// Each in [0, bound).
template <typename T>
std::vector<T> draw_integers(Rng& rng, std::size_t count, std::uint64_t bound) {
  std::vector<T> values(count);
  for (T& value : values) value = static_cast<T>(rng.below(bound));
  return values;
}

// Over the whole range of 32 bits, so that sums overflow.
Bytes draw_words(Rng& rng, std::size_t count) {
  std::vector<std::uint32_t> words(count);
  for (std::uint32_t& word : words) word = static_cast<std::uint32_t>(rng.next());
  return to_bytes(words);
}

Bytes draw_reals(Rng& rng, std::size_t count) {
  std::vector<double> values(count);
  for (double& value : values) value = 2 * rng.uniform() - 1;
  return to_bytes(values);
}

Bytes draw_letters(Rng& rng, std::size_t count, std::string_view alphabet) {
  std::vector<char> letters(count);
  for (char& letter : letters) letter = alphabet[rng.below(alphabet.size())];
  return to_bytes(letters);
}

// The `parts` + 1 ends of consecutive ranges, some of them empty, that cover [0, total).
std::vector<std::uint32_t> draw_partition(Rng& rng, std::size_t parts, std::uint32_t total) {
  auto ends = draw_integers<std::uint32_t>(rng, parts + 1, total);
  std::sort(ends.begin(), ends.end());
  ends.front() = 0;
  ends.back() = total;
  return ends;
}

}  // namespace

Sample draw_key_and_block(Rng& rng) { return {draw_words(rng, 8), draw_words(rng, 4)}; }

Sample draw_matrices(Rng& rng) { return {draw_reals(rng, 4096), draw_reals(rng, 4096)}; }

Sample draw_graph(Rng& rng) {
  constexpr std::uint32_t kNodes = 256;
  constexpr std::uint32_t kEdges = 4096;
  // Edges lead at most this far round a ring: a short reach makes more than ten levels.
  const std::uint32_t reach = 8U << rng.below(6);
  const auto ends = draw_partition(rng, kNodes, kEdges);
  std::vector<std::uint32_t> nodes;
  std::vector<std::uint32_t> edges;
  for (std::uint32_t node = 0; node < kNodes; ++node) {
    nodes.insert(nodes.end(), {ends[node], ends[node + 1]});
    while (edges.size() < ends[node + 1]) edges.push_back((node + rng.below(reach)) % kNodes);
  }
  return {scalar_bytes<std::uint32_t>(rng.below(kNodes)), to_bytes(nodes), to_bytes(edges)};
}

Sample draw_sparse_system(Rng& rng) {
  constexpr std::uint32_t kValues = 1666;
  constexpr std::uint32_t kSide = 494;
  return {draw_reals(rng, kValues), to_bytes(draw_integers<std::int32_t>(rng, kValues, kSide)),
          to_bytes(draw_partition(rng, kSide, kValues)), draw_reals(rng, kSide)};
}

// Few letters make for many matches, overlapping ones and near misses.
Sample draw_pattern_and_text(Rng& rng) {
  return {draw_letters(rng, 4, "ab"), draw_letters(rng, 32410, "abc")};
}

Sample draw_atoms(Rng& rng) {
  constexpr std::uint32_t kAtoms = 256;
  constexpr std::uint32_t kNeighbours = 16;
  // A shaken lattice keeps atoms apart: the huge forces of close pairs would hide all others.
  Sample inputs;
  for (const std::uint32_t period : {1, 7, 49}) {
    std::vector<double> axis(kAtoms);
    for (std::uint32_t atom = 0; atom < kAtoms; ++atom) {
      const std::uint32_t cell = atom / period % 7;
      axis[atom] = 0.5 * cell + 0.15 * rng.uniform();
    }
    inputs.push_back(to_bytes(axis));
  }
  std::vector<std::uint32_t> neighbours;
  for (std::uint32_t atom = 0; atom < kAtoms; ++atom) {
    for (std::uint32_t i = 0; i < kNeighbours; ++i) {
      neighbours.push_back((atom + 1 + rng.below(kAtoms - 1)) % kAtoms);
    }
  }
  inputs.push_back(to_bytes(neighbours));
  return inputs;
}

Sample draw_unsorted(Rng& rng) {
  auto values = from_bytes<std::int32_t>(draw_words(rng, 2048));
  for (std::size_t i = 0; i < values.size(); i += 4) values[i] = values[rng.below(64)];  // ties
  return {to_bytes(values)};
}

Sample draw_sequences(Rng& rng) {
  return {draw_letters(rng, 128, "acgt"), draw_letters(rng, 128, "acgt")};
}

Sample draw_image_and_filter(Rng& rng) { return {draw_words(rng, 8192), draw_words(rng, 9)}; }

Sample draw_weights_and_grid(Rng& rng) { return {draw_words(rng, 2), draw_words(rng, 16384)}; }

Sample draw_signal(Rng& rng) {
  constexpr std::size_t kPoints = 1024;
  std::vector<double> cosines;
  std::vector<double> sines;
  for (std::size_t i = 0; i < kPoints / 2; ++i) {
    const double angle = -2 * std::numbers::pi * static_cast<double>(i) / kPoints;
    cosines.push_back(std::cos(angle));
    sines.push_back(std::sin(angle));
  }
  return {draw_reals(rng, kPoints), draw_reals(rng, kPoints), to_bytes(cosines), to_bytes(sines)};
}

}  // namespace ct::samples
