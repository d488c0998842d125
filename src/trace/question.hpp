// The text of a wire::AskTrace. The daemon remembers nothing between two of them.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "core/ids.hpp"
#include "core/result.hpp"

namespace ct::trace {

struct Question {
  // A reading of the ring goes through the first four in order. Waits come before the present, so
  // that one that ends meanwhile is found among the stints.
  enum class Topic : std::uint8_t { waits, present, stints, samples, capture_list, capture_piece };

  std::string encode() const;
  static Result<Question> decode(std::string_view text);

  Topic topic = Topic::waits;
  bool with_waits = true;
  bool with_unfinished = true;
  std::optional<Nanos> last;  // `from` is no longer ago; the first page settles it
  Nanos from{};

  // What comes before these is known already.
  std::uint64_t first_stint = 0;
  Nanos samples_from{};

  // Where to go on: after a job, before a stint, in a series at a sample, in a capture at a byte.
  std::uint64_t item = 0;
  std::uint64_t offset = 0;
};

// A page of the answer is a row of entries, each of which begins with one of these.
enum class PageEntry : std::uint8_t {
  present,
  label,  // they are numbered within the page
  stint,
  unfinished_wait,
  stints_lost,
  samples,
  samples_lost,
  next_question,
};

}  // namespace ct::trace
