// The part of NVML that we use, declared here so that no toolkit is needed to build.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "os/library.hpp"

namespace ct::sensors {

inline constexpr const char* kNvmlVariable = "COTENANT_NVML_LIBRARY";

inline constexpr int kNvmlNotSupported = 3;
inline constexpr unsigned kNvmlInstantPowerField = 186;
inline constexpr int kNvmlUnsignedInt = 1;

// nvmlFieldValue_t
struct NvmlField {
  unsigned id;
  unsigned scope;
  long long timestamp;
  long long latency;
  int type;
  int status;
  union {
    unsigned unsigned_int;
    unsigned long long widest;
  } value;
};

// Any thread may call it. Any call may hang.
class Nvml {
 public:
  using Card = void*;

  static Result<Nvml> open();

  Result<Card> find(const std::string& uuid) const;

  // Since the driver was loaded. COTENANT_NOT_FOUND if the card has no counter.
  Result<double> joules(Card card) const;
  Result<double> watts(Card card) const;
  Result<double> limit_watts(Card card) const;
  Result<double> celsius(Card card) const;

 private:
  explicit Nvml(os::Library library) : library_(std::move(library)) {}

  template <typename... Arguments>
  Result<void> call(const char* symbol, Arguments... arguments) const;

  os::Library library_;
};

}  // namespace ct::sensors
