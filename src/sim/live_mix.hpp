// The kernels that a device's slots run just now, and how fast each goes in that company.
#pragma once

#include <cstdint>
#include <vector>

#include "engine/index_set.hpp"
#include "sim/mix_cache.hpp"

namespace ct::sim {

class LiveMix {
 public:
  LiveMix(const truth::Behaviour& behaviour, std::size_t kernels)
      : truth_(behaviour), kernels_(kernels), present_(kernels) {
    for (std::uint32_t i = 0; i < kernels; ++i) kernels_[i].key = MixCache::key_of(i);
    look_up();
  }

  void add(std::uint32_t kernel, std::uint32_t slots) {
    key_ += kernels_[kernel].key * slots;
    kernels_[kernel].slots += slots;
    present_.insert(kernel);
  }

  void remove(std::uint32_t kernel) {
    key_ -= kernels_[kernel].key;
    present_.erase_if(kernel, --kernels_[kernel].slots == 0);
  }

  // A hint that `settle` may come with the mix as it is now.
  void prefetch() const { truth_.prefetch(key_); }

  // Brings the next two up to date. Returns whether a kernel's time differs from what it last was.
  bool settle() { return key_ != settled_key_ && look_up(); }

  double group_ns(std::uint32_t kernel) const { return kernels_[kernel].group_ns; }
  double watts() const { return watts_; }

 private:
  struct Kernel {
    std::uint64_t key = 0;
    double group_ns = 0;
    std::uint32_t slots = 0;
  };

  bool look_up() {
    settled_key_ = key_;
    const MixCache::Answer answer = truth_.ask(key_, [&] {
      shares_.clear();
      present_.for_each([&](std::uint32_t i) { shares_.push_back({i, kernels_[i].slots}); });
      return std::span(shares_);
    });
    watts_ = answer.watts;
    bool changed = false;
    const double* group_ms = answer.group_ms;
    present_.for_each([&](std::uint32_t i) {
      const double group_ns = *group_ms++ * 1e6;
      changed |= std::exchange(kernels_[i].group_ns, group_ns) != group_ns;
    });
    return changed;
  }

  MixCache truth_;
  std::vector<Kernel> kernels_;
  IndexSet present_;
  std::uint64_t key_ = 0;
  std::uint64_t settled_key_ = 0;
  double watts_ = 0;
  std::vector<truth::Share> shares_;  // a member only to keep its memory
};

}  // namespace ct::sim
