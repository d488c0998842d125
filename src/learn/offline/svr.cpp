// Support vector regression with a radial kernel, by libsvm.
#include <libsvm/svm.h>

#include "core/result.hpp"
#include "learn/offline/regressor.hpp"

namespace ct::offline {
namespace {

void append_nodes(const Features& features, std::vector<svm_node>& nodes) {
  for (const Feature& feature : features) {
    nodes.push_back({static_cast<int>(feature.column) + 1, feature.value});
  }
  nodes.push_back({-1, 0});
}

struct ModelDeleter {
  void operator()(svm_model* model) const { svm_free_and_destroy_model(&model); }
};

class Svr final : public Regressor {
 public:
  Svr(const Table& table, const svm_parameter& parameters) {
    std::vector<std::size_t> offsets;
    for (const Features& input : table.inputs) {
      offsets.push_back(nodes_.size());
      append_nodes(input, nodes_);
    }
    std::vector<svm_node*> rows;
    rows.reserve(offsets.size());
    for (const std::size_t offset : offsets) rows.push_back(&nodes_[offset]);
    std::vector<double> outputs = table.outputs;
    const svm_problem problem{static_cast<int>(rows.size()), outputs.data(), rows.data()};
    CT_ASSERT(svm_check_parameter(&problem, &parameters) == nullptr);
    model_.reset(svm_train(&problem, &parameters));
  }

  double predict(const Features& input) const override {
    std::vector<svm_node> nodes;
    append_nodes(input, nodes);
    return svm_predict(model_.get(), nodes.data());
  }

 private:
  std::vector<svm_node> nodes_;  // the model points into these
  std::unique_ptr<svm_model, ModelDeleter> model_;
};

Candidate candidate(double cost, double gamma, double epsilon) {
  svm_parameter parameters{};
  parameters.svm_type = EPSILON_SVR;
  parameters.kernel_type = RBF;
  parameters.C = cost;
  parameters.gamma = gamma;
  parameters.p = epsilon;
  parameters.eps = epsilon;    // solving more finely than the tube is wide gains nothing
  parameters.cache_size = 64;  // MB
  parameters.shrinking = 1;
  return {fmt::format("C={} gamma={} epsilon={}", cost, gamma, epsilon),
          [parameters](const Table& table, std::uint64_t /*seed*/) {
            return std::make_unique<Svr>(table, parameters);
          }};
}

}  // namespace

const Method& svr_method() {
  static const Method method = [] {
    svm_set_print_string_function([](const char*) {});
    Method svr{.name = "svr", .search_rows = 1000, .model_rows = 2500, .validation_rows = 6000};
    for (const double cost : {1.0, 5.0, 25.0}) {
      for (const double gamma : {0.02, 0.06, 0.18}) {
        for (const double epsilon : {0.05, 0.25})
          svr.grid.push_back(candidate(cost, gamma, epsilon));
      }
    }
    return svr;
  }();
  return method;
}

}  // namespace ct::offline
