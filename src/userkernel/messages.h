// What the tool and a runner say to each other: one line of JSON each way, on one descriptor.
#pragma once

#include "result/result.h"

namespace rvvtune {

inline constexpr int kRunnerDescriptor = 3;

// `describe`, `check` and `warnings` are the runner's own. The others are those of a CostSource.
enum class Verb : std::uint8_t {
  describe,
  check,
  start,
  estimate,
  open,
  sample,
  sampled_n,
  measure,
  measure_each,
  verify,
  roofs,
  pack,
  warnings
};

// Each verb reads only the fields that it needs.
struct Request {
  Verb verb{};
  std::vector<Problem> problems = {};
  std::vector<Config> configs = {};
  std::vector<int> numbers = {};
  Effort effort = {};
};

struct Answer {
  std::vector<double> numbers = {};
  std::vector<Result> measured = {};  // each as the `chosen` of its problem
  std::optional<Check> check = std::nullopt;
  std::optional<Roofs> roofs = std::nullopt;
  std::vector<std::string> warnings = {};
  KernelPoint outcome = {};  // of `check`
  std::string error = {};    // the runner's own, such as a lack of memory
};

template <class Io>
void fields(Io& io, Request& request) {
  auto verb = static_cast<int>(request.verb);
  io("verb", verb);
  if constexpr (Io::kReads) {
    request.verb = static_cast<Verb>(verb);
  }
  io("problems", request.problems);
  io("configs", request.configs);
  io("numbers", request.numbers);
  io("seconds", request.effort.seconds);
  io("least_rounds", request.effort.least_rounds);
  io("most_rounds", request.effort.most_rounds);
  io("may_slice", request.effort.may_slice);
}

template <class Io>
void fields(Io& io, Answer& answer) {
  io("numbers", answer.numbers);
  io("measured", answer.measured);
  io("check", answer.check);
  io("roofs", answer.roofs);
  io("warnings", answer.warnings);
  io("outcome", answer.outcome);
  io("error", answer.error);
}

}  // namespace rvvtune
