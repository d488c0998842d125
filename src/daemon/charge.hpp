// An amount that counts against a limit for as long as this lives.
#pragma once

#include <cstdint>
#include <utility>

namespace ct::daemon {

class Charge {
 public:
  Charge() = default;
  // `total` must outlive it.
  Charge(std::uint64_t& total, std::uint64_t amount) : total_(&total), amount_(amount) {
    total += amount;
  }
  Charge(Charge&& other) noexcept
      : total_(std::exchange(other.total_, nullptr)), amount_(other.amount_) {}
  Charge& operator=(Charge other) noexcept {
    std::swap(total_, other.total_);
    std::swap(amount_, other.amount_);
    return *this;
  }
  ~Charge() {
    if (total_ != nullptr) *total_ -= amount_;
  }

 private:
  std::uint64_t* total_ = nullptr;
  std::uint64_t amount_ = 0;
};

}  // namespace ct::daemon
