// llama-quantize's recipes, such as Q4_K_M, which give each matrix of a model a type of its own.
#pragma once

#include "models/model.h"

namespace rvvtune {

// In upper case, as llama-quantize prints them.
std::vector<std::string> recipe_names();

// `model` as llama-quantize would write it without an importance matrix. `recipe` is one of
// recipe_names().
Model with_recipe(Model model, const std::string& recipe);

}  // namespace rvvtune
