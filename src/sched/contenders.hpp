// The jobs that compete for slots on equal terms, sorted into kinds of work.
#pragma once

#include <vector>

#include "sched/mix_problem.hpp"

namespace ct {

struct Contender {
  std::size_t job = 0;     // in the view
  std::uint32_t kind = 0;  // in the problem
  std::uint32_t cap = 0;   // slots that it can use
  double groups = 0;
  double left_ms = 0;  // of slot time, undisturbed

  double span_ms() const { return left_ms / cap; }
};

// What the window leaves out of one kind.
struct Unseen {
  double jobs = 0;
  double groups = 0;
};

struct Field {
  std::vector<Contender> contenders;  // by `left_ms`
  std::array<Unseen, kMaxKinds> unseen{};
};

}  // namespace ct
