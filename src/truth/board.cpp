#include "truth/board.hpp"

#include <algorithm>
#include <queue>

namespace ct::truth {
namespace {

constexpr double kMostPairMixes = 2e7;
constexpr int kMostSplits = 3000;
constexpr int kBisections = 40;
constexpr double kCloseEnough = 1 + 1e-5;

// A kernel as a search for the most profitable mix sees it.
struct Earner {
  double per_group = 0;  // above 0
  double own_ms = 0;
  double delay_ms = 0;  // that each of its slots adds to the wait

  double per_ms(double wait_ms) const { return per_group / (own_ms + wait_ms); }
};

// At least what the slots can earn at this wait, if their delays add up to no more than `room_ms`.
// It is the dual of that knapsack, so any charge on delay gives a true limit.
double knapsack_limit(std::span<const Earner> earners, double slots, double wait_ms,
                      double room_ms) {
  double low = 0;
  double high = 0;
  for (const Earner& earner : earners) {
    if (earner.delay_ms > 0) high = std::max(high, earner.per_ms(wait_ms) / earner.delay_ms);
  }
  double limit = 0;
  for (int i = 0; i < kBisections; ++i) {
    const double charge = i == 0 ? 0 : (low + high) / 2;
    double best = 0;
    double delay_ms = 0;
    for (const Earner& earner : earners) {
      if (const double net = earner.per_ms(wait_ms) - charge * earner.delay_ms; net > best) {
        best = net;
        delay_ms = earner.delay_ms;
      }
    }
    const double value = charge * room_ms + slots * best;
    limit = i == 0 ? value : std::min(limit, value);
    (slots * delay_ms > room_ms ? low : high) = charge;
    if (high == 0) break;
  }
  return limit;
}

// Lets slots be split, and narrows down the wait at which they earn most. `least_ms` of the wait is
// not theirs to avoid, and nothing below `known` is of interest.
double relaxed_limit(std::span<const Earner> earners, double slots, double least_ms, double known) {
  struct Range {
    double limit;
    double low_ms;
    double high_ms;

    bool operator<(const Range& other) const { return limit < other.limit; }
  };
  std::priority_queue<Range> ranges;
  const auto add = [&](double low_ms, double high_ms) {
    ranges.push({knapsack_limit(earners, slots, least_ms + low_ms, high_ms), low_ms, high_ms});
  };
  add(0, slots * std::ranges::max(earners, {}, &Earner::delay_ms).delay_ms);
  for (int split = 0; split < kMostSplits && ranges.top().limit > known * kCloseEnough; ++split) {
    const Range range = ranges.top();
    ranges.pop();
    const double middle_ms = (range.low_ms + range.high_ms) / 2;
    known = std::max(known, knapsack_limit(earners, slots, least_ms + middle_ms, middle_ms));
    add(range.low_ms, middle_ms);
    add(middle_ms, range.high_ms);
  }
  return std::max(known, ranges.top().limit);
}

double best_pair(const Earner& a, const Earner& b, std::uint32_t slots, double least_ms) {
  double best = 0;
  for (std::uint32_t of_a = 1; of_a < slots; ++of_a) {
    for (std::uint32_t of_b = 1; of_a + of_b <= slots; ++of_b) {
      const double wait_ms = least_ms + of_a * a.delay_ms + of_b * b.delay_ms;
      best = std::max(best, of_a * a.per_ms(wait_ms) + of_b * b.per_ms(wait_ms));
    }
  }
  return best;
}

// Every group of a mix waits equally long, so short kernels suffer most.
class Modelled final : public Behaviour {
 public:
  explicit Modelled(Board board) : board_(std::move(board)) {}

  void group_ms(std::span<const Share> mix, std::span<double> times) const override {
    const double wait = wait_ms(mix);
    for (std::size_t i = 0; i < mix.size(); ++i) times[i] = own_ms(mix[i].kernel) + wait;
  }

  std::optional<double> watts(std::span<const Share> mix) const override {
    if (!board_.idle_watts) return {};
    const double wait = wait_ms(mix);
    double watts = *board_.idle_watts;
    for (const Share share : mix) {
      watts += share.slots * group_mj(share.kernel) / (own_ms(share.kernel) + wait);
    }
    return watts;
  }

  // Tries all mixes of one kernel and, if they are few enough, of two; the others are relaxed.
  std::optional<double> most_profit(std::span<const Price> prices, double per_watt,
                                    std::uint32_t slots) const override {
    std::vector<Earner> earners;
    for (const auto [kernel, per_group] : prices) {
      // A kernel that earns nothing only delays the others.
      const double net = per_group - per_watt * group_mj(kernel);
      if (net > 0) earners.push_back({net, own_ms(kernel), delay_ms(kernel)});
    }
    double best = 0;
    for (const Earner& earner : earners) {
      best = std::max(best, slots * earner.per_ms(slots * earner.delay_ms));
    }
    const auto width = static_cast<double>(earners.size() * slots);
    const std::uint32_t tried = width * width / 4 <= kMostPairMixes ? 2 : 1;
    for (std::size_t a = 0; tried == 2 && a < earners.size(); ++a) {
      for (std::size_t b = 0; b < a; ++b) {
        best = std::max(best, best_pair(earners[a], earners[b], slots, board_.host_contention_ms));
      }
    }
    if (earners.size() > tried && slots > tried) {
      best = relaxed_limit(earners, slots, tried * board_.host_contention_ms, best);
    }
    return best - per_watt * board_.idle_watts.value_or(0);
  }

 private:
  double delay_ms(std::uint32_t kernel) const {
    return board_.bus_contention * board_.kernels[kernel].transfer_ms;
  }

  // Less its own delay, which the wait includes.
  double own_ms(std::uint32_t kernel) const {
    const Board::Kernel& own = board_.kernels[kernel];
    return own.compute_ms + board_.host_ms + (own.transfer_ms - delay_ms(kernel));
  }

  double wait_ms(std::span<const Share> mix) const {
    double wait = board_.host_contention_ms * (static_cast<double>(mix.size()) - 1);
    for (const Share share : mix) wait += share.slots * delay_ms(share.kernel);
    return wait;
  }

  double group_mj(std::uint32_t kernel) const {
    const Board::Kernel& own = board_.kernels[kernel];
    return own.watts * own.compute_ms + board_.bus_watts * own.transfer_ms;
  }

  Board board_;
};

}  // namespace

std::shared_ptr<const Behaviour> behaviour_of(Board board) {
  return std::make_shared<Modelled>(std::move(board));
}

}  // namespace ct::truth
