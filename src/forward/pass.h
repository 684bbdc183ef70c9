// The linear layers of a forward pass, in order: what is asked for, and what comes of it.
#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "measure/config.h"
#include "workload/selection.h"

namespace rvvtune {

// One layer in one phase.
struct Operator {
  Layer layer;
  Problem problem;
  Config config;
  std::string fallback;  // why this is not the kernel that the user would expect; empty if it is
};

struct Phase {
  std::string name;
  std::int64_t tokens = 1;          // in one run of it
  std::vector<Operator> operators;  // one for each of the model's layers
};

struct Call {
  std::size_t layer;
  std::int64_t block;
  double start_ns = 0;
  double ns = 0;
};

struct PhaseTimes {
  double ns = 0;
  std::vector<double> operator_ns;   // of all its calls
  std::vector<double> benchmark_ns;  // the same, by the kernel's benchmark
  std::vector<std::string> kernels;  // that ran
  std::vector<Call> calls;           // of one run
};

struct PassTimes {
  double pack_ns = 0;
  double memory_bytes = 0;  // that an engine would hold for these layers
  std::string note;
  std::vector<PhaseTimes> phases;
};

// Block by block. A layer that only some blocks have is spread evenly over them, and ends in the
// last: so lm_head comes after all else.
std::vector<Call> calls_in_order(const Model& model);

double packed_bytes(const Operator& op);

// The packed weights that a token meets, and the embedding beside a tied lm_head's packed copy.
double engine_bytes(const Phase& phase);

}  // namespace rvvtune
