// The thesis's offline models. As a Model, each is refitted now and then on the rows so far.
#pragma once

#include "learn/model.hpp"

namespace ct {

std::unique_ptr<Model> make_svr(const ModelShape& shape);
std::unique_ptr<Model> make_tree(const ModelShape& shape);
std::unique_ptr<Model> make_tree_ensemble(const ModelShape& shape);

}  // namespace ct
