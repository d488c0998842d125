#include "learn/online/tree.hpp"

#include <algorithm>
#include <utility>
#include <variant>

#include "learn/online/adwin.hpp"
#include "learn/online/contest.hpp"
#include "learn/online/leaf_model.hpp"
#include "learn/online/splitter.hpp"

namespace ct::online {
namespace {

constexpr double kNodeDriftDelta = 0.002;

}  // namespace

struct FrozenTree::Node {
  struct Branch {
    Rule rule;
    std::shared_ptr<const Node> left;
    std::shared_ptr<const Node> right;
  };

  std::variant<LeafModel, Branch> content;
};

double FrozenTree::predict(const Inputs& inputs) const {
  const Node* node = root_.get();
  while (const auto* branch = std::get_if<Node::Branch>(&node->content)) {
    node = (branch->rule.sends_left(inputs) ? branch->left : branch->right).get();
  }
  return std::get<LeafModel>(node->content).predict(inputs);
}

struct Tree::Node {
  struct Leaf {
    LeafModel model;
    Splitter splitter;
    double weight_at_attempt = 0;
  };

  struct Branch {
    Rule rule;
    std::unique_ptr<Node> left;
    std::unique_ptr<Node> right;
    Adwin errors{kNodeDriftDelta};
    std::unique_ptr<Node> alternate;  // has no alternates of its own
    Contest contest;
  };

  std::variant<Leaf, Branch> content;
  std::shared_ptr<const FrozenTree::Node> frozen;  // null if anything below has learned since

  static std::unique_ptr<Node> make_leaf(LeafModel model) {
    return std::make_unique<Node>(Node{Leaf{std::move(model)}});
  }

  // Null at a leaf.
  Node* child_for(const Inputs& inputs) const {
    const auto* branch = std::get_if<Branch>(&content);
    if (branch == nullptr) return nullptr;
    return (branch->rule.sends_left(inputs) ? branch->left : branch->right).get();
  }

  double predict(const Inputs& inputs) const {
    const Node* node = this;
    while (const Node* child = node->child_for(inputs)) node = child;
    return std::get<Leaf>(node->content).model.predict(inputs);
  }

  TreeSize size() const {
    const auto* branch = std::get_if<Branch>(&content);
    if (branch == nullptr) return {.leaves = 1};
    const TreeSize left = branch->left->size();
    const TreeSize right = branch->right->size();
    const std::size_t own = branch->alternate ? branch->alternate->size().leaves : 0;
    return {left.leaves + right.leaves, own + left.alternate_leaves + right.alternate_leaves,
            1 + std::max(left.depth, right.depth)};
  }

  std::shared_ptr<const FrozenTree::Node> freeze() {
    using Frozen = FrozenTree::Node;
    if (frozen) return frozen;
    if (const auto* branch = std::get_if<Branch>(&content)) {
      frozen = std::make_shared<Frozen>(
          Frozen{Frozen::Branch{branch->rule, branch->left->freeze(), branch->right->freeze()}});
    } else {
      frozen = std::make_shared<Frozen>(Frozen{std::get<Leaf>(content).model});
    }
    return frozen;
  }
};

Tree::Tree(const TreeSettings& settings, double target)
    : settings_(settings), root_(Node::make_leaf(LeafModel(target))) {}
Tree::Tree(Tree&&) noexcept = default;
Tree& Tree::operator=(Tree&&) noexcept = default;
Tree::~Tree() = default;

double Tree::predict(const Inputs& inputs) const { return root_->predict(inputs); }

FrozenTree Tree::freeze() { return FrozenTree(root_->freeze()); }

TreeSize Tree::size() const { return root_->size(); }

double Tree::learn(const Example& example, double weight) {
  const double error = bounded_error(predict(example.inputs), example.target);
  if (weight == 0) return error;

  Node* node = root_.get();
  for (std::size_t depth = 0;; ++depth) {
    node->frozen.reset();
    if (settings_.adaptive && std::holds_alternative<Node::Branch>(node->content)) {
      adapt(*node, depth, error, example, weight);
      // An alternate that has just taken over has learned the example already.
      if (settle_contest(*node)) return error;
    }
    Node* child = node->child_for(example.inputs);
    if (child == nullptr) {
      learn_at_leaf(*node, depth, leaves_, example, weight);
      return error;
    }
    node = child;
  }
}

// `leaves` is the count that a split would add to.
void Tree::learn_at_leaf(Node& node, std::size_t depth, std::size_t& leaves, const Example& example,
                         double weight) const {
  auto& leaf = std::get<Node::Leaf>(node.content);
  const double target = leaf.model.tame(example.target);
  leaf.model.learn({example.inputs, example.step, target}, weight);
  if (depth >= settings_.max_depth || leaves >= settings_.max_leaves) {
    leaf.splitter = {};
    leaf.weight_at_attempt = 0;
    return;
  }

  leaf.splitter.add(example.inputs, target, weight);
  if (leaf.splitter.weight() - leaf.weight_at_attempt < settings_.grace_period) return;
  leaf.weight_at_attempt = leaf.splitter.weight();
  if (const std::optional<Split> split = leaf.splitter.choose(settings_.delta)) {
    Node::Branch branch{split->rule};
    branch.left = Node::make_leaf(leaf.model.child(split->left));
    branch.right = Node::make_leaf(leaf.model.child(split->right));
    node.content = std::move(branch);
    ++leaves;
  }
}

// Watches a branch's error, and teaches its alternate.
void Tree::adapt(Node& node, std::size_t depth, double error, const Example& example,
                 double weight) {
  auto& branch = std::get<Node::Branch>(node.content);
  const Change change = branch.errors.add(error);
  if (branch.alternate) {
    Node* leaf = branch.alternate.get();
    for (; Node* child = leaf->child_for(example.inputs); ++depth) leaf = child;
    branch.contest.record(error, bounded_error(leaf->predict(example.inputs), example.target));
    learn_at_leaf(*leaf, depth, alternate_leaves_, example, weight);
  } else if (change == Change::rise && alternate_leaves_ < settings_.max_leaves) {
    branch.alternate = Node::make_leaf(LeafModel(example.target));
    branch.contest = {};
    ++alternate_leaves_;
  }
}

// Returns whether the branch was replaced by its alternate.
bool Tree::settle_contest(Node& node) {
  auto& branch = std::get<Node::Branch>(node.content);
  if (!branch.alternate || !(branch.contest.is_won() || branch.contest.is_over())) return false;

  const std::unique_ptr<Node> alternate = std::move(branch.alternate);
  const std::size_t gained = alternate->size().leaves;
  alternate_leaves_ -= gained;
  const TreeSize lost = node.size();
  if (!branch.contest.is_won() || leaves_ - lost.leaves + gained > settings_.max_leaves) {
    return false;
  }
  leaves_ = leaves_ - lost.leaves + gained;
  alternate_leaves_ -= lost.alternate_leaves;
  node = std::move(*alternate);
  return true;
}

}  // namespace ct::online
