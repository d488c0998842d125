// Learns when a counter moves, so that it can be read once a step, just after it has. Reading a
// GPU's counter takes milliseconds of a processor. This has no clock and reads nothing.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "core/ids.hpp"

namespace ct::sensors {

// It first searches, by reading without pause until a few changes lie on a grid. Then it follows
// that grid: now and then it reads at the very instant expected, and moves the grid a little
// towards the side on which the change fell. A counter with no grid is simply read once a step.
class PhaseLock {
 public:
  explicit PhaseLock(Nanos search_from) : search_at_(search_from) {}

  // When to read next, which may be past.
  Nanos next_read() const { return next_read_; }

  // `changed` compares with the read before. If this value should end a step, returns the instant
  // at which it appeared. Those instants increase.
  std::optional<Nanos> observe(Nanos began, Nanos ended, bool changed);

  // Empty unless it follows a grid.
  std::optional<Nanos> period() const;

 private:
  enum class Mode : std::uint8_t { free, searching, locked };
  // The reads of a step while it is locked. Most steps have only `collect`.
  enum class Turn : std::uint8_t { reference, probe, collect, repeat };

  struct Read {
    Nanos earliest{};  // between which it saw the counter
    Nanos latest{};
    bool changed = false;
  };
  struct Edge {
    Nanos at{};
    Nanos doubt{};
  };

  std::optional<Nanos> run_free(const Read& read);
  std::optional<Nanos> search(const Read& read);
  std::optional<Nanos> follow(const Read& read);
  std::optional<Nanos> collect(const Read& read);
  void begin_search(Nanos now);
  void give_up_search(Nanos now);
  bool fit_grid();
  void judge_probe(const Read& read);
  void nudge(int direction);
  void plan_step();

  Mode mode_ = Mode::free;
  Nanos next_read_{};
  std::optional<Read> last_;
  std::optional<Nanos> last_end_;

  Nanos search_at_;
  Nanos rest_ = std::chrono::seconds(2);  // after a search that fails
  std::vector<Edge> edges_;
  int quick_changes_ = 0;  // in a row

  Nanos period_{};
  Nanos expected_{};         // the change that ends this step
  std::int64_t stride_ = 1;  // periods in a step
  std::int64_t periods_seen_ = 0;
  Turn turn_ = Turn::collect;
  Nanos gain_{};
  Nanos lead_{};  // by which probes are asked for early, as they see the counter late
  int run_ = 0;   // of nudges in one direction, with its sign
  int steps_unprobed_ = 0;
  bool nudged_ = false;  // these two in this step
  bool probe_was_on_time_ = false;
};

}  // namespace ct::sensors
