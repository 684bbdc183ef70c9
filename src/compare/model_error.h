// A board's measured times beside the model's, for the same problems and configs.
#pragma once

#include "report/report.h"

namespace rvvtune {

struct ModelError {
  const Result* result;
  std::string config_name;  // "default", "sglang", or else "tuned" or "given"
  const Measurement* measured;
  std::optional<double> modelled_ns = std::nullopt;  // none if this build has not that kernel
  TimeRange range_ns = {};

  [[nodiscard]] double error() const { return *modelled_ns / measured->median_ns() - 1; }
  [[nodiscard]] bool in_range() const;
};

// Throws InputError unless the report has times that were measured on an RVV core.
void require_board_times(const Report& report);

// Of each result and of its baselines. They point into the report. Throws InputError if the model
// is of another VLEN.
std::vector<ModelError> model_errors(const Report& report, CostSource& model,
                                     const std::function<void(const Result&, double)>& progress);

std::string model_errors_text(const std::vector<ModelError>& errors);
Json model_errors_json(const std::vector<ModelError>& errors);

}  // namespace rvvtune
