// A Hoeffding regression tree, which may be adaptive (Bifet and Gavaldà 2009): where the error
// under a branch rises, an alternate subtree grows beside it and replaces it if it does better.
#pragma once

#include <cstddef>
#include <memory>

#include "learn/online/example.hpp"

namespace ct::online {

struct TreeSettings {
  double delta = 0;  // the chance of choosing the wrong split
  bool adaptive = false;
  double grace_period = 50;  // the weight that a leaf learns between attempts to split
  std::size_t max_depth = 100;
  std::size_t max_leaves = 512;  // and as many again in all the alternates together
};

// An immutable copy of a tree, which shares unchanged subtrees with earlier copies.
class FrozenTree {
 public:
  struct Node;

  explicit FrozenTree(std::shared_ptr<const Node> root) : root_(std::move(root)) {}

  double predict(const Inputs& inputs) const;

 private:
  std::shared_ptr<const Node> root_;
};

struct TreeSize {
  std::size_t leaves = 0;
  std::size_t alternate_leaves = 0;
  std::size_t depth = 0;
};

class Tree {
 public:
  // Starts as one leaf, which predicts `target`.
  Tree(const TreeSettings& settings, double target);
  Tree(Tree&&) noexcept;
  Tree& operator=(Tree&&) noexcept;
  ~Tree();

  double predict(const Inputs& inputs) const;

  // Returns the bounded error that it made on the example beforehand. `weight` may be 0.
  double learn(const Example& example, double weight);

  // Costs only as much as the paths that learned since the last call.
  FrozenTree freeze();

  // Walks the whole tree.
  TreeSize size() const;

 private:
  struct Node;

  void learn_at_leaf(Node& node, std::size_t depth, std::size_t& leaves, const Example& example,
                     double weight) const;
  void adapt(Node& node, std::size_t depth, double error, const Example& example, double weight);
  bool settle_contest(Node& node);

  TreeSettings settings_;
  std::unique_ptr<Node> root_;
  std::size_t leaves_ = 1;
  std::size_t alternate_leaves_ = 0;
};

}  // namespace ct::online
