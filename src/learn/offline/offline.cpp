#include "learn/offline/offline.hpp"
namespace ct {
std::unique_ptr<Model> make_svr(const ModelShape&) { return nullptr; }
std::unique_ptr<Model> make_tree(const ModelShape&) { return nullptr; }
std::unique_ptr<Model> make_tree_ensemble(const ModelShape&) { return nullptr; }
}
