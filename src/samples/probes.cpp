// Each digest value is computed alone, in double precision, from the definition of its inputs.
#include "samples/probes.hpp"

#include <array>
#include <bit>
#include <cmath>
#include <numbers>

#include "samples/samples.hpp"

namespace ct::samples {
namespace {

constexpr std::uint32_t kDigestValues = 16;
constexpr std::uint32_t kKibi = 1024;
constexpr std::uint32_t kMebi = kKibi * kKibi;

constexpr std::uint32_t hash(std::uint32_t x) {
  x ^= x >> 16U;
  x *= 0x7feb352dU;
  x ^= x >> 15U;
  x *= 0x846ca68bU;
  return x ^ (x >> 16U);
}

constexpr std::uint32_t unhash(std::uint32_t x) {
  x ^= x >> 16U;
  x *= 0x43021123U;
  x ^= (x >> 15U) ^ (x >> 30U);
  x *= 0x1d69e2a5U;
  return x ^ (x >> 16U);
}
static_assert(unhash(hash(0xdeadbeef)) == 0xdeadbeef);

// What scratch arrays hold. A probe's second array continues where its first one ends.
double input(std::uint32_t index) { return 0.5 + (hash(index) % 65536) / 65536.0; }

// One value of one digest.
struct Entry {
  bool on_gpu;
  std::uint32_t seed;
  std::uint32_t index;

  std::uint32_t choose(std::uint32_t gpu, std::uint32_t cpu) const { return on_gpu ? gpu : cpu; }
  std::uint32_t draw() const { return hash(hash(seed) + index); }
  std::uint32_t path() const { return choose(0, hash(seed)); }

  // The item whose result it is.
  std::uint32_t item(std::uint32_t items, std::uint32_t gpu_threads = 256 * kKibi) const {
    const std::uint32_t width = choose(gpu_threads, kDigestValues);
    const std::uint32_t spacing = width / kDigestValues;
    return draw() % (items / width) * width + index * spacing + hash(seed) % spacing;
  }
};

double triad(const Entry& entry) {
  const std::uint32_t length = entry.choose(16 * kMebi, 512 * kKibi);
  const std::uint32_t first = 4 * entry.item(length / 4);
  double sum = 0;
  for (std::uint32_t i = first; i < first + 4; ++i) sum += input(i) + 2 * input(length + i);
  return sum;
}

double sum_of_lookups(const Entry& entry, std::uint32_t table, std::uint32_t cpu_sums,
                      std::uint32_t lookups) {
  const std::uint32_t first =
      entry.path() + lookups * entry.item(entry.choose(256 * kKibi, cpu_sums));
  double sum = 0;
  for (std::uint32_t i = 0; i < lookups; ++i) sum += input(hash(first + i) % table);
  return sum;
}

double gather(const Entry& entry) {
  return sum_of_lookups(entry, entry.choose(64 * kMebi, 4 * kMebi), 2048, 16);
}

double cached(const Entry& entry) {
  return sum_of_lookups(entry, entry.choose(2 * kMebi, 256 * kKibi), 4096, 32);
}

double chase(const Entry& entry) {
  std::uint32_t place = entry.path() + entry.item(entry.choose(1024, 16), 1024);
  for (std::uint32_t hop = 0; hop < entry.choose(1000, 250); ++hop) {
    const auto value = static_cast<float>(input(place % (2 * kMebi)));
    place = hash(place + hop + std::bit_cast<std::uint32_t>(value));
  }
  return place;
}

double recurrence(const Entry& entry) {
  const double start = input(entry.item(entry.choose(512 * kKibi, 256)));
  std::array state = {start, 0.3 * start, 0.7 * start, 0.1 * start};
  for (int step = 0; step < 512; ++step) {
    const auto [x, y, z, w] = state;
    state = {0.999F * x + y, 0.998F * y - z / 1000, 0.997F * z + w, w / 2 + 0.001};
  }
  return 64 + state[0] + state[1] + state[2] + state[3];
}

// Goes backwards, from the few hashes that fall into the bin to the items that have them.
double histogram(const Entry& entry) {
  const std::uint32_t bins = entry.choose(kMebi, 128 * kKibi);
  const std::uint32_t items = entry.choose(4 * kMebi, 128 * kKibi);
  std::uint32_t count = 0;
  for (std::uint64_t hashed = entry.draw() % bins; hashed <= UINT32_MAX; hashed += bins) {
    if (unhash(hashed) < items) ++count;
  }
  return count;
}

double stencil(const Entry& entry) {
  const std::uint32_t side = entry.choose(4096, 768);
  const std::uint32_t above = entry.item(side * (side - 2));
  double sum = 0;
  for (const std::uint32_t offset : {0U, side - 1, side, side + 1, 2 * side}) {
    sum += input(above + offset);
  }
  return sum / 5;
}

// Items go tile by tile. On a CPU the whole matrix is one tile.
double gemm(const Entry& entry) {
  const std::uint32_t side = entry.choose(512, 128);
  const std::uint32_t tile_side = entry.choose(16, side);
  const std::uint32_t item = entry.item(side * side);
  const std::uint32_t tile = item / (tile_side * tile_side);
  const std::uint32_t row = tile / (side / tile_side) * tile_side + item / tile_side % tile_side;
  const std::uint32_t column = tile % (side / tile_side) * tile_side + item % tile_side;
  double sum = 0;
  for (std::uint32_t k = 0; k < side; ++k) {
    sum += input(row * side + k) * input((side + k) * side + column);
  }
  return sum;
}

double options(const Entry& entry) {
  const auto normal_cdf = [](double x) { return (1 + std::erf(x / std::numbers::sqrt2)) / 2; };
  const double spot = input(entry.item(entry.choose(4 * kMebi, 8192)));
  const double d = 5 * std::log(spot) + 0.25;
  return spot * normal_cdf(d) - std::exp(-0.03) * normal_cdf(d - 0.2);
}

double upload(const Entry& entry) { return 2 * input(entry.item(entry.choose(2 * kMebi, kMebi))); }

double tiny(const Entry& entry) { return 2 * input(entry.item(16 * kKibi, 4096)); }

struct Probe {
  std::string_view name;
  double (*value)(const Entry&);
};

constexpr std::array<Probe, 11> kProbes = {{
    {"triad", triad},
    {"gather", gather},
    {"cached", cached},
    {"chase", chase},
    {"fma", recurrence},
    {"histogram", histogram},
    {"stencil", stencil},
    {"gemm", gemm},
    {"options", options},
    {"upload", upload},
    {"tiny", tiny},
}};

}  // namespace

std::span<const std::string_view> probe_kernels() {
  static constexpr auto kNames = [] {
    std::array<std::string_view, kProbes.size()> names;
    for (std::size_t i = 0; i < names.size(); ++i) names[i] = kProbes[i].name;
    return names;
  }();
  return kNames;
}

std::optional<std::vector<float>> probe_digest(std::string_view kernel, DeviceKind kind,
                                               std::uint32_t seed) {
  for (const Probe& probe : kProbes) {
    if (probe.name != kernel) continue;
    std::vector<float> digest(kDigestValues);
    for (std::uint32_t i = 0; i < kDigestValues; ++i) {
      digest[i] = static_cast<float>(probe.value({kind == DeviceKind::cuda, seed, i}));
    }
    return digest;
  }
  return std::nullopt;
}

}  // namespace ct::samples
