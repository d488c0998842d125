// Sorts 100 lists of 2,048 integers as one job, which the daemon spreads over its slots.
#include <cotenant/cotenant.hpp>
#include <iostream>
#include <numeric>

int main() try {
  const cotenant::Client client;
  const auto values = client.buffer<std::int32_t>(100 * 2048);
  const auto sorted = client.buffer<std::int32_t>(values.size());
  std::iota(values.span().rbegin(), values.span().rend(), 1);

  const cotenant::Future job = client.kernel("merge")(values, sorted);
  std::cout << job.get().groups << " lists; the first from " << sorted[0] << " to " << sorted[2047]
            << '\n';
} catch (const cotenant::Error& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
