// The calls that a batch of tokens makes of a layer.
#pragma once

#include "models/model.h"

namespace rvvtune {

struct Calls {
  std::int64_t rows;  // of each
  std::int64_t count;
};

// A dense layer takes all tokens in each call. An expert is called once if any token chooses it,
// with the rows of those that do. Routing is taken as even and independent, which reads the most
// experts. Their mean rows are no whole number, so they come in up to two sizes, the commoner
// first.
std::vector<Calls> calls_for(const Layer& layer, std::int64_t tokens);

}  // namespace rvvtune
