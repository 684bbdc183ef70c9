// Checks a config by packing and running it through the public API.
#pragma once

#include <cmath>
#include <functional>
#include <list>
#include <map>
#include <optional>

#include "measure/config.h"
#include "measure/reference.h"

namespace rvvtune {

struct Verdict {
  Problem checked;  // the problem itself, or a smaller one with the same remainders
  Comparison comparison;
  std::optional<double> quantization_loss;

  [[nodiscard]] bool passed() const { return comparison.first_failure.empty(); }
};

// Fewer channels, then fewer row blocks, then fewer K tiles, until it has about `most_macs`. The
// last panel, row block and K tile stay as they are. Experts become fewer, and keep their rows.
Problem reduced_problem(const Problem& problem, const Config& config, double most_macs);

// The most that verifying a problem holds at once.
double verification_bytes(const Problem& problem);

using LinearFunction = std::function<rvvgemm_status(const rvvgemm_weight*, const rvvgemm_call*)>;

// A weight, seeded inputs, and the result that they should give. Experts all have that weight, and
// `linear` is not for them.
struct VerificationCase {
  VerificationCase(const Problem& checked, WeightOperands unpacked);

  // If the weight is a user's, `origin` names it, and it is bad input that it cannot be packed.
  [[nodiscard]] Verdict verify(const Config& config, const LinearFunction& linear,
                               const std::string& origin = "") const;

  Problem problem;
  WeightOperands weight;
  CallOperands inputs;
  Reference reference;
};

class Verifier {
 public:
  // It keeps the latest references, up to this size in all, or else only the last.
  static constexpr double kKeptBytes = 80e6;

  // A problem is reduced until it is within both limits, if it can be.
  explicit Verifier(double most_macs, LinearFunction linear = rvvgemm_linear,
                    double most_bytes = HUGE_VAL)
      : most_macs_(most_macs), most_bytes_(most_bytes), linear_(std::move(linear)) {}

  Verdict verify(const Problem& problem, const Config& config);

 private:
  const VerificationCase& case_for(const Problem& problem);

  double most_macs_;
  double most_bytes_;
  LinearFunction linear_;
  std::list<VerificationCase> recent_;  // the latest first
  std::map<std::pair<Problem, Config>, Verdict> verdicts_;
};

// Throws std::runtime_error: the tool checks all input first, so this is its own fault.
void expect_ok(rvvgemm_status status);

}  // namespace rvvtune
