// A map, a reduction and a stream. First run `cotenant kernel add examples/farm/kernels.c`.
#include <algorithm>
#include <array>
#include <cmath>
#include <complex>
#include <cotenant/farm.hpp>
#include <iostream>
#include <numbers>

namespace {

void find_a_tone(const cotenant::Client& client) {
  std::vector<double> signal(2048);
  for (std::size_t t = 0; t < signal.size(); ++t)
    signal[t] = std::cos(2 * std::numbers::pi * 440 * static_cast<double>(t) / 2048);
  std::vector<double> frequencies(1000);
  std::iota(frequencies.begin(), frequencies.end(), 0);

  const auto spectrum =
      cotenant::farm<std::complex<double>>(client.kernel("dft"), signal, frequencies);
  const auto peak = std::ranges::max_element(spectrum, {}, [](auto bin) { return std::abs(bin); });
  std::cout << "the tone is at " << peak - spectrum.begin() << '\n';
}

void price_a_book(const cotenant::Client& client) {
  const std::vector<std::array<double, 4>> options(100'000, {100, 100, 1, 0.2});
  cotenant::Farm farm(client.kernel("black_scholes"));
  const double total = farm.reduce<double>(0.0, std::plus(), 0.05, options);
  std::cout << "the book is worth " << std::lround(total) << '\n';
}

void integrate_a_stream(const cotenant::Client& client) {
  constexpr std::size_t kSteps = 1'000'000;
  constexpr double kWidth = std::numbers::pi / kSteps;
  std::size_t step = 0;
  const auto next_batch = [&]() -> std::optional<std::vector<double>> {
    if (step == kSteps) return std::nullopt;
    std::vector<double> x(kSteps / 20);
    for (double& value : x) value = (static_cast<double>(step++) + 0.5) * kWidth;
    return x;
  };
  double area = 0;
  const auto add_up = [&](const std::vector<double>& y) {
    area += kWidth * std::accumulate(y.begin(), y.end(), 0.0);
  };
  cotenant::Farm(client.kernel("sine")).stream<double>(next_batch, add_up);
  std::cout << "the area under a sine's arch is " << area << '\n';
}

}  // namespace

int main() try {
  const cotenant::Client client;
  find_a_tone(client);
  price_a_book(client);
  integrate_a_stream(client);
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
