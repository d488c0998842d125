// A job to replay, and what became of it. Both are plain data, kept in memory that processes share.
#pragma once

#include <cstdint>
#include <optional>

#include "core/ids.hpp"

namespace ct::replay {

struct Job {
  std::uint64_t line = 0;      // in its file, for messages
  std::uint32_t process = 0;   // indexes Cast::labels
  std::uint32_t material = 0;  // indexes Cast::materials
  std::uint64_t groups = 1;
  std::uint32_t replicas = 0;
  std::int32_t priority = 0;
  Nanos arrival{};                // from the start of the round
  std::optional<Nanos> deadline;  // from arrival, as is the next
  std::optional<Nanos> cancel;
};

enum class Verdict : std::uint8_t {
  failed,      // it did not run to its end
  cancelled,   // nor did this one, as its file asked
  unverified,  // it did, and nothing was compared
  wrong,
  verified,
};

constexpr bool is_done(Verdict verdict) {
  return verdict != Verdict::failed && verdict != Verdict::cancelled;
}

// Times are from the start of the round. A failed job has none, and a cancelled one no start:
// it counts as finished when its client gave it up.
struct Outcome {
  Verdict verdict = Verdict::failed;
  Nanos submitted{};
  Nanos started{};
  Nanos finished{};
  Nanos busy{};          // summed over its slots
  std::uint64_t id = 0;  // the daemon's; 0 if the job was not done
};

}  // namespace ct::replay
