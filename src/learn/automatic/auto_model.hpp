// `auto`, the default model. docs/models.md explains how it works.
#pragma once

#include "learn/model.hpp"

namespace ct {

std::unique_ptr<Model> make_auto_model(const ModelShape& shape);

}  // namespace ct
