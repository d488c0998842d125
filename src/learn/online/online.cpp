#include "learn/online/online.hpp"
namespace ct {
std::unique_ptr<Model> make_hoeffding_tree(const ModelShape&) { return nullptr; }
std::unique_ptr<Model> make_adaptive_forest(const ModelShape&) { return nullptr; }
}
