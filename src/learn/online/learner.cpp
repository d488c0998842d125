#include "learn/online/learner.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <optional>

#include "core/rng.hpp"
#include "learn/online/adwin.hpp"
#include "learn/online/contest.hpp"

namespace ct::online {
namespace {

constexpr TreeSettings kLoneTree{.delta = 1e-7, .adaptive = true};
constexpr TreeSettings kForestTree{.delta = 0.01};
constexpr std::size_t kForestTrees = 5;
constexpr double kForestMeanWeight = 6;
constexpr double kWarningDelta = 0.01;
constexpr double kDriftDelta = 0.001;

double draw_poisson(Rng& rng, double mean) {
  double rest = rng.uniform();
  double count = 0;
  for (double chance = std::exp(-mean); rest > chance && chance > 0; chance *= mean / ++count) {
    rest -= chance;
  }
  return count;
}

// The number of trees is odd, and at most kForestTrees.
template <typename Trees>
double median_prediction(const Trees& trees, const Inputs& inputs) {
  std::array<double, kForestTrees> sorted{};
  std::size_t count = 0;
  for (const auto& tree : trees) {
    sorted[count] = tree.predict(inputs);
    for (std::size_t i = count++; i > 0 && sorted[i] < sorted[i - 1]; --i) {
      std::swap(sorted[i], sorted[i - 1]);
    }
  }
  return sorted[count / 2];
}

class TreeLearner final : public Learner {
 public:
  TreeLearner(std::uint64_t seed, double target) : rng_(seed), tree_(kLoneTree, target) {}

  // A bootstrap weight, but never 0: there is no other tree to learn the row.
  void learn(const Example& example) override {
    tree_.learn(example, std::max(1.0, draw_poisson(rng_, 1)));
  }

  double predict(const Inputs& inputs) const override { return tree_.predict(inputs); }
  std::vector<FrozenTree> freeze() override { return {tree_.freeze()}; }

 private:
  Rng rng_;
  Tree tree_;
};

// One tree of an adaptive random forest (Gomes and others 2018). A warning starts a background
// tree. After a drift, that takes over as soon as it is the better one.
class Member {
 public:
  explicit Member(double target) : tree_(kForestTree, target) {}

  void learn(const Example& example, double weight) {
    const double error = tree_.learn(example, weight);
    const bool warned = warning_.add(error) == Change::rise;
    const bool drifted = drift_.add(error) == Change::rise;

    if (background_) {
      background_->contest.record(error, background_->tree.learn(example, weight));
    } else if (warned || drifted) {
      background_.emplace(Background{Tree(kForestTree, example.target)});
    } else {
      return;
    }
    background_->drifted = background_->drifted || drifted;
    if (background_->drifted && background_->contest.is_won()) {
      *this = Member(std::move(background_->tree));
    } else if (background_->contest.is_over()) {
      background_.reset();
    }
  }

  double predict(const Inputs& inputs) const { return tree_.predict(inputs); }
  FrozenTree freeze() { return tree_.freeze(); }

 private:
  struct Background {
    Tree tree;
    Contest contest;
    bool drifted = false;
  };

  explicit Member(Tree tree) : tree_(std::move(tree)) {}

  Tree tree_;
  std::optional<Background> background_;
  Adwin warning_{kWarningDelta};
  Adwin drift_{kDriftDelta};
};

class ForestLearner final : public Learner {
 public:
  ForestLearner(std::uint64_t seed, double target) : rng_(seed) {
    for (std::size_t i = 0; i < kForestTrees; ++i) members_.emplace_back(target);
  }

  void learn(const Example& example) override {
    for (Member& member : members_) member.learn(example, draw_poisson(rng_, kForestMeanWeight));
  }

  double predict(const Inputs& inputs) const override {
    return median_prediction(members_, inputs);
  }

  std::vector<FrozenTree> freeze() override {
    std::vector<FrozenTree> trees;
    trees.reserve(members_.size());
    for (Member& member : members_) trees.push_back(member.freeze());
    return trees;
  }

 private:
  Rng rng_;
  std::vector<Member> members_;
};

}  // namespace

std::unique_ptr<Learner> make_tree_learner(std::uint64_t seed, double first_target) {
  return std::make_unique<TreeLearner>(seed, first_target);
}

std::unique_ptr<Learner> make_forest_learner(std::uint64_t seed, double first_target) {
  return std::make_unique<ForestLearner>(seed, first_target);
}

double predict(std::span<const FrozenTree> trees, const Inputs& inputs) {
  return median_prediction(trees, inputs);
}

}  // namespace ct::online
