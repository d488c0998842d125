// The thesis's online models, on raw targets and the thesis's inputs.
#pragma once

#include "learn/model.hpp"

namespace ct {

std::unique_ptr<Model> make_hoeffding_tree(const ModelShape& shape);
std::unique_ptr<Model> make_adaptive_forest(const ModelShape& shape);

}  // namespace ct
