#include "report/report.h"

#include <cmath>

namespace rvvtune {

std::optional<std::string> interruption_note(const Report& report) {
  if (!report.interrupted) {
    return std::nullopt;
  }
  return report.origin + " is from an interrupted run, so it may lack problems and samples";
}

void require_same_timing(const Report& first, const Report& second, std::string_view way_out) {
  if (first.timing != second.timing) {
    throw InputError("the kinds of timing differ: {} is {} and {} is {}, and the two never mix; {}",
                     first.origin, first.timing_name(), second.origin, second.timing_name(),
                     way_out);
  }
}

void require_same_machine(const Report& first, const Report& second, std::string_view way_out) {
  if (first.timing == Timing::modelled && second.timing == Timing::modelled &&
      first.machine.model_version != second.machine.model_version) {
    const Report& older =
        first.machine.model_version < second.machine.model_version ? first : second;
    throw InputError(
        "{} is from version {} of the model and {} from version {}. The same code gets other times "
        "in each, so a difference would say nothing of the kernels. Model the older one's configs "
        "again with bench --simulate {} --config {} --output FILE; {}",
        first.origin, first.machine.model_version, second.origin, second.machine.model_version,
        older.machine.simulated_as(), older.origin, way_out);
  }
  if (first.machine != second.machine) {
    throw InputError("the machines differ: {} is from {} and {} is from {}; {}", first.origin,
                     describe(first.machine), second.origin, describe(second.machine), way_out);
  }
}

void require_one_layout_a_weight(const std::vector<Result>& results) {
  const auto layout_of = [](const Result& result) {
    const Config& config = result.chosen.config;
    return fmt::format("block_n {} ({}) in {}", config.block_n,
                       parameter_named("format").text(config.format), result.place);
  };
  std::map<WeightKey, const Result*> first_of;
  for (const Result& result : results) {
    if (result.verified != true || !is_known(result.chosen.config)) {
      continue;
    }
    const Result& first = *first_of.try_emplace(result.problem.weight_key(), &result).first->second;
    if (!first.chosen.config.same_layout(result.chosen.config)) {
      throw InputError(
          "the weight of {} has two layouts, {} and {}, and a weight is packed once; tune its "
          "batch sizes in one run",
          describe(result.problem), layout_of(first), layout_of(result));
    }
  }
}

const Result* nearest_result(const Report& report, const Problem& problem) {
  const auto apart = [&](const Result& result) {
    const Problem& other = result.problem;
    return std::tuple((other.product_m() == 1) != (problem.product_m() == 1),
                      std::abs(std::log(static_cast<double>(other.product_m()) /
                                        static_cast<double>(problem.product_m()))),
                      other != problem, result.point ? result.chosen.median_ns() : 0);
  };
  const Result* nearest = nullptr;
  for (const Result& result : report.results) {
    if (result.problem.same_weight(problem) &&
        (nearest == nullptr || apart(result) < apart(*nearest))) {
      nearest = &result;
    }
  }
  return nearest;
}

}  // namespace rvvtune
