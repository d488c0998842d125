// Puts a trace together from pages. Over several rounds, it can grow beyond what the ring holds.
#pragma once

#include <map>
#include <utility>

#include "trace/bytes.hpp"
#include "trace/fetch.hpp"
#include "trace/question.hpp"
#include "trace/stint.hpp"

namespace ct::trace {

class Collector {
 public:
  // Only the last takes what is unfinished.
  enum class Round : bool { earlier, last };

  explicit Collector(const Request& request);

  // Takes what is new since the round before.
  Result<void> collect(const Ask& ask, Round round);

  std::size_t spans() const { return trace_.spans.size(); }

  Trace finish() &&;

 private:
  // Gives the next question, if there is one.
  Result<std::optional<Question>> read_page(std::string_view page);
  void read_present(ByteReader& in);
  std::uint32_t read_label(ByteReader& in);
  void read_samples(ByteReader& in);
  void add_unfinished_waits();

  Request request_;
  Trace trace_;
  bool has_begun_ = false;
  std::uint64_t next_stint_ = 0;
  Nanos latest_read_end_{};
  std::map<std::pair<std::string, std::string>, std::uint32_t> labels_;
  std::vector<Stint> unfinished_waits_;
};

}  // namespace ct::trace
