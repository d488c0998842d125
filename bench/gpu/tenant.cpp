// bench_gpu_tenant KERNEL: a tenant that uses cotenant's public API, and checks every output.
#include <cotenant/cotenant.hpp>

#include <algorithm>
#include <cmath>
#include <limits>
#include <vector>

#include "bench/gpu/protocol.hpp"
#include "samples/samples.hpp"

namespace ct::bench {
namespace {

constexpr std::size_t kDigestValues = 16;
constexpr std::size_t kSamples = 61;

class Tenant {
 public:
  explicit Tenant(const std::string& name)
      : client_({.label = name}), kernel_(client_.kernel(name).with({.device = "cuda"})) {
    for (std::size_t seed = 0; seed < kSamples; ++seed) {
      auto sample = samples::generate(name, DeviceKind::cuda, seed);
      if (!sample) throw std::runtime_error(sample.error().message);
      samples_.push_back(std::move(*sample));
    }
  }

  void prepare(const Order& order) {
    if (order.groups > capacity_) {
      capacity_ = order.groups;
      seeds_ = client_.buffer<std::uint32_t>(capacity_);
      digests_ = client_.buffer<float>(capacity_ * kDigestValues);
      for (std::size_t group = 0; group < capacity_; ++group) {
        std::memcpy(&seeds_[group], samples_[group % kSamples][0].data(), sizeof seeds_[0]);
      }
    }
    std::fill_n(digests_.data(), order.groups * kDigestValues,
                std::numeric_limits<float>::quiet_NaN());
  }

  Outcome run(const Order& order, Clock::time_point deadline) const {
    std::vector<cotenant::Future> jobs;
    for (std::uint64_t job = 0; job < order.streams; ++job) {
      const std::uint64_t first = order.groups * job / order.streams;
      const std::uint64_t count = order.groups * (job + 1) / order.streams - first;
      jobs.push_back(kernel_(seeds_.slice(first, count),
                             digests_.slice(first * kDigestValues, count * kDigestValues)));
    }
    bool cut_short = false;
    for (const cotenant::Future& job : jobs) {
      if (order.window_ns != 0 && !job.wait_for(deadline - Clock::now())) job.cancel();
      try {
        job.get();
      } catch (const cotenant::Error& error) {
        if (error.status() != COTENANT_CANCELLED || order.window_ns == 0) throw;
        cut_short = true;
      }
    }
    const Clock::time_point end = Clock::now();
    return {verify(order.groups, cut_short), end};
  }

 private:
  // Returns how many groups ran.
  std::uint64_t verify(std::uint64_t groups, bool cut_short) const {
    std::uint64_t right = 0;
    for (std::uint64_t group = 0; group < groups; ++group) {
      const auto digest = digests_.span().subspan(group * kDigestValues, kDigestValues);
      if (cut_short && std::isnan(digest[0])) continue;
      const auto mismatch = samples::find_mismatch(ElementType::f32, samples_[group % kSamples][1],
                                                   std::as_bytes(digest));
      if (mismatch) throw std::runtime_error(fmt::format("group {}: {}", group, *mismatch));
      ++right;
    }
    return right;
  }

  cotenant::Client client_;
  cotenant::Kernel kernel_;
  std::vector<samples::Sample> samples_;
  std::uint64_t capacity_ = 0;
  cotenant::Buffer<std::uint32_t> seeds_;
  cotenant::Buffer<float> digests_;
};

}  // namespace
}  // namespace ct::bench

int main(int argc, char** argv) {
  if (argc != 2) {
    std::cerr << "bench_gpu_tenant is started by bench_gpu_sharing\n";
    return 2;
  }
  try {
    ct::bench::Tenant tenant(argv[1]);
    ct::bench::serve_orders(tenant);
  } catch (const std::exception& error) {
    std::cerr << "bench_gpu_tenant " << argv[1] << ": " << error.what() << '\n';
    return 1;
  }
  return 0;
}
