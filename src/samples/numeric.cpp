#include "samples/numeric.hpp"

#include <cmath>

#include "samples/bytes.hpp"

namespace ct::samples {
namespace {

std::vector<float> floats_between(double least, double most, std::size_t count, Rng& rng) {
  std::vector<float> values(count);
  for (float& value : values) value = static_cast<float>(least + (most - least) * rng.uniform());
  return values;
}

Bytes as_floats(const std::vector<double>& values) {
  return to_bytes(std::vector<float>(values.begin(), values.end()));
}

Sample sgemm_sample(Rng& rng) {
  constexpr std::size_t kSide = 256;
  const std::vector<float> a = floats_between(-1, 1, kSide * kSide, rng);
  const std::vector<float> b = floats_between(-1, 1, a.size(), rng);
  std::vector<double> product(a.size());
  for (std::size_t i = 0; i < a.size(); ++i) {
    for (std::size_t column = 0; column < kSide; ++column)
      product[i / kSide * kSide + column] += double{a[i]} * b[i % kSide * kSide + column];
  }
  return {to_bytes(a), to_bytes(b), as_floats(product)};
}

// The tree's value is the discounted mean payoff over a binomial distribution.
double call_price(double spot, double strike, double years, double rate, double volatility) {
  constexpr int kSteps = 128;
  const double up = std::exp(volatility * std::sqrt(years / kSteps));
  const double chance = (std::exp(rate * years / kSteps) - 1 / up) / (up - 1 / up);
  double likelihood = std::pow(1 - chance, kSteps);
  double mean = 0;
  for (int ups = 0; ups <= kSteps; ++ups) {
    mean += likelihood * std::max(spot * std::pow(up, 2 * ups - kSteps) - strike, 0.0);
    likelihood *= chance / (1 - chance) * (kSteps - ups) / (ups + 1);
  }
  return mean * std::exp(-rate * years);
}

Sample binomial_sample(Rng& rng) {
  std::vector<float> options;
  std::vector<double> prices;
  while (prices.size() < 128) {
    for (const auto& [least, most] :
         {std::pair{5.0, 30.0}, {5, 30}, {0.25, 3}, {0, 0.06}, {0.1, 0.4}})
      options.push_back(floats_between(least, most, 1, rng)[0]);
    const float* own = &options[5 * prices.size()];
    prices.push_back(call_price(own[0], own[1], own[2], own[3], own[4]));
  }
  return {to_bytes(options), as_floats(prices)};
}

Sample fdtd_sample(Rng& rng) {
  constexpr int kRows = 32;
  constexpr int kColumns = 64;
  constexpr int kCells = kRows * kColumns;
  const std::vector<float> start = floats_between(-1, 1, std::size_t{3} * kCells, rng);
  std::vector<double> fields(start.begin(), start.end());
  double* const ez = fields.data();
  double* const hx = ez + kCells;
  double* const hy = hx + kCells;
  for (int step = 0; step < 32; ++step) {
    for (int i = 0; i < kCells; ++i) {
      hx[i] -= ((i + kColumns < kCells ? ez[i + kColumns] : 0) - ez[i]) / 2;
      hy[i] += ((i % kColumns + 1 < kColumns ? ez[i + 1] : 0) - ez[i]) / 2;
    }
    for (int i = 0; i < kCells; ++i) {
      ez[i] += (hy[i] - (i % kColumns > 0 ? hy[i - 1] : 0)) / 2 -
               (hx[i] - (i >= kColumns ? hx[i - kColumns] : 0)) / 2;
    }
  }
  return {to_bytes(start), as_floats(fields)};
}

Sample spmv_sample(Rng& rng) {
  constexpr std::size_t kRows = 128;
  constexpr std::size_t kEntries = 32;
  Rng shared(4);
  const std::vector<float> vector = floats_between(-1, 1, 4000, shared);
  const std::vector<float> values = floats_between(-1, 1, kRows * kEntries, rng);
  std::vector<std::uint32_t> columns;
  std::vector<double> product(kRows);
  for (const double value : values) {
    double& sum = product[columns.size() / kEntries];
    sum += value * vector[columns.emplace_back(rng.below(vector.size()))];
  }
  return {to_bytes(vector), to_bytes(values), to_bytes(columns), as_floats(product)};
}

}  // namespace

std::optional<Sample> numeric_sample(std::string_view kernel, Rng& rng) {
  if (kernel == "sgemm") return sgemm_sample(rng);
  if (kernel == "binomial") return binomial_sample(rng);
  if (kernel == "fdtd") return fdtd_sample(rng);
  if (kernel == "spmv") return spmv_sample(rng);
  return std::nullopt;
}

}  // namespace ct::samples
