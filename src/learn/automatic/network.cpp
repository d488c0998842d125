#include "learn/automatic/network.hpp"

#include "learn/automatic/forward_pass.hpp"

namespace ct::automatic {

const std::array<float, 257> kLogSlots = [] {
  std::array<float, 257> logs{};
  for (std::size_t n = 0; n < logs.size(); ++n) logs[n] = std::log1p(static_cast<float>(n));
  return logs;
}();

float Network::log_slowdown(const Scene& scene) const {
  ForwardPass<1> pass;
  run_wide([&] { pass.run(*this, {&scene}); });
  return pass.output[0];
}

}  // namespace ct::automatic
