#include "bound/mixes.hpp"

#include <algorithm>
#include <array>
#include <mutex>
#include <numeric>

namespace ct::bound {

double Space::count_mixes() const {
  constexpr double kCountless = 1e18;
  std::vector<double> ways(slots + 1);  // to fill exactly so many slots
  ways[0] = 1;
  for (const Share limit : limits) {
    for (std::uint32_t total = slots; total > 0; --total) {
      for (std::uint32_t own = 1; own <= std::min(total, limit.slots); ++own) {
        ways[total] += ways[total - own];
      }
    }
    if (std::ranges::max(ways) > kCountless) return kCountless;
  }
  return std::accumulate(ways.begin() + 1, ways.end(), 0.0);
}

Mixes::Mixes(const truth::Behaviour& behaviour, Space space) : space_(std::move(space)) {
  for (const Share limit : space_.limits) {
    double group_ms = 0;
    behaviour.group_ms(std::array{Share{limit.kernel, 1}}, {&group_ms, 1});
    group_s_.push_back(group_ms / 1e3);
  }
  add(behaviour, {});
  for (std::uint32_t slots = 1; slots <= space_.slots; ++slots) {
    for (std::uint32_t kernel = 0; kernel < space_.limits.size(); ++kernel) {
      if (slots <= space_.limits[kernel].slots) add(behaviour, std::array{Share{kernel, slots}});
    }
  }
}

std::uint32_t Mixes::add(const truth::Behaviour& behaviour, std::span<const Share> mix) {
  const std::uint32_t id = index_.add(mix);
  if (id < watts_.size()) return id;
  question_.clear();
  for (const Share share : mix)
    question_.push_back({space_.limits[share.kernel].kernel, share.slots});
  speeds_.resize(index_.shares());
  const std::span values = std::span(speeds_).last(mix.size());
  if (!mix.empty()) behaviour.group_ms(question_, values);
  for (std::size_t i = 0; i < mix.size(); ++i) {
    values[i] = mix[i].slots * group_s_[mix[i].kernel] / (values[i] / 1e3);
  }
  watts_.push_back(behaviour.watts(question_).value_or(0));
  return id;
}

void Mixes::add_all(const truth::Behaviour& behaviour) {
  std::vector<Share> mix;
  add_extensions(behaviour, mix, space_.slots);
}

void Mixes::add_extensions(const truth::Behaviour& behaviour, std::vector<Share>& mix,
                           std::uint32_t free) {
  if (free == 0) return;
  for (std::uint32_t kernel = mix.empty() ? 0 : mix.back().kernel + 1;
       kernel < space_.limits.size(); ++kernel) {
    for (std::uint32_t slots = 1; slots <= std::min(free, space_.limits[kernel].slots); ++slots) {
      mix.push_back({kernel, slots});
      add(behaviour, mix);
      add_extensions(behaviour, mix, free - slots);
      mix.pop_back();
    }
  }
}

std::vector<std::vector<double>> Mixes::top_speeds() const {
  std::vector<std::vector<double>> tops;
  for (const Share limit : space_.limits) tops.emplace_back(limit.slots);
  for (std::uint32_t id = 0; id < size(); ++id) {
    const std::span<const Share> mix = index_[id];
    for (std::size_t i = 0; i < mix.size(); ++i) {
      double& per_slot = tops[mix[i].kernel][mix[i].slots - 1];
      per_slot = std::max(per_slot, speeds(id)[i] / mix[i].slots);
    }
  }
  for (std::vector<double>& top : tops) {
    // Other jobs may hold more slots of the same kernel.
    for (std::size_t n = top.size() - 1; n > 0; --n) top[n - 1] = std::max(top[n - 1], top[n]);
    for (std::size_t n = 2; n <= top.size(); ++n) {
      top[n - 1] = std::max(top[n - 2], top[n - 1] * static_cast<double>(n));
    }
  }
  return tops;
}

std::shared_ptr<const Mixes> all_mixes(const std::shared_ptr<const truth::Behaviour>& behaviour,
                                       const Space& space) {
  static std::mutex mutex;
  static std::weak_ptr<const truth::Behaviour> owner;
  static std::shared_ptr<const Mixes> last;
  // Held while the table is built: threads that ask together mostly want the same one.
  const std::scoped_lock lock(mutex);
  if (owner.lock() != behaviour || last->space() != space) {
    auto mixes = std::make_shared<Mixes>(*behaviour, space);
    mixes->add_all(*behaviour);
    last = std::move(mixes);
    owner = behaviour;
  }
  return last;
}

}  // namespace ct::bound
