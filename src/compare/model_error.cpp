#include "compare/model_error.h"

#include "input/record.h"
#include "report/summary.h"

namespace rvvtune {

// Of those that are modelled.
static std::vector<double> error_sizes(const std::vector<ModelError>& errors) {
  std::vector<double> sizes;
  for (const ModelError& one : errors) {
    if (one.modelled_ns) {
      sizes.push_back(std::abs(one.error()));
    }
  }
  return sizes;
}

bool ModelError::in_range() const {
  const auto ns = static_cast<std::int64_t>(measured->median_ns());
  return !range_ns.empty() && range_ns[0] <= ns && ns <= range_ns[1];
}

void require_board_times(const Report& report) {
  constexpr std::string_view kWayOut = "run bench --output FILE on the board, and give that file";
  if (report.timing != Timing::measured) {
    throw InputError("{} has {} times, and only measured ones can check the model; {}",
                     report.origin, report.timing_name(), kWayOut);
  }
  if (report.machine.vlen == 0) {
    throw InputError("{} is from {}, which has no RVV, and only RVV kernels are modelled; {}",
                     report.origin, report.machine.core, kWayOut);
  }
  if (report.results.empty()) {
    throw InputError("{} has no results of single layers; {}", report.origin, kWayOut);
  }
}

std::vector<ModelError> model_errors(const Report& report, CostSource& model,
                                     const std::function<void(const Result&, double)>& progress) {
  const Target& target = model.machine().target;
  if (report.machine.vlen != target.vlen) {
    throw InputError(
        "{} is from VLEN {}, and the profile has VLEN {}; run calibrate on that board, and give "
        "its file to --simulate",
        report.origin, report.machine.vlen, target.vlen);
  }
  std::vector<ModelError> errors;
  for (const Result& result : report.results) {
    progress(result, static_cast<double>(&result - report.results.data()) /
                         static_cast<double>(report.results.size()));
    static_cast<void>(model.memory_for({{result.problem}}));
    const auto add = [&](std::string_view name, const Measurement& measured) {
      ModelError& one = errors.emplace_back(ModelError{&result, std::string(name), &measured});
      if (try_plan(target, result.problem, measured.config) &&
          kernel_of(target, result.problem, measured.config) == measured.kernel) {
        const Measurement timed =
            model.measure(result.problem, std::array{measured.config}, {}).front();
        one.modelled_ns = timed.median_ns();
        one.range_ns = timed.modelled ? timed.modelled->range_ns : TimeRange();
      }
    };
    const char* const otherwise = result.search ? "tuned" : "given";
    add(result.config_name.empty() ? otherwise : result.config_name.c_str(), result.chosen);
    for (const auto& [name, baseline] : result.baselines()) {
      if (baseline->config != result.chosen.config && is_known(baseline->config)) {
        add(name, *baseline);
      }
    }
  }
  return errors;
}

std::string model_errors_text(const std::vector<ModelError>& errors) {
  TextTable table(
      {"result", "config", ">threads", ">measured", ">modelled", ">range", ">error", ""});
  for (const ModelError& one : errors) {
    const char* const remark = one.in_range() ? "" : "outside the range";
    table.add(
        {name_of(*one.result), one.config_name, std::to_string(one.measured->config.threads),
         duration_text(one.measured->median_ns()),
         one.modelled_ns ? duration_text(*one.modelled_ns) : "", range_text(one.range_ns),
         one.modelled_ns ? fmt::format("{:+.1f}%", 100 * one.error()) : "",
         one.modelled_ns ? remark : "this build and profile have no " + one.measured->kernel});
  }
  const std::vector<double> sizes = error_sizes(errors);
  if (sizes.empty()) {
    return table.text();
  }
  return fmt::format(
      "{}\nThe median error is {:.1f}%, and {} of {} measured times are in the range. An error "
      "above 0 means that the board was faster.\n",
      table.text(), 100 * median(sizes), std::ranges::count_if(errors, &ModelError::in_range),
      sizes.size());
}

Json model_errors_json(const std::vector<ModelError>& errors) {
  Json results = Json::array();
  for (const ModelError& one : errors) {
    Json json = {{"layer", one.result->layer}, {"phase", one.result->phase}};
    json.update(problem_json(one.result->problem));
    json.update({{"config_name", one.config_name},
                 {"config", config_json(one.measured->config)},
                 {"measured_ns", one.measured->median_ns()},
                 {"modelled_ns", json_of(one.modelled_ns)},
                 {"range_ns", one.modelled_ns ? Json(one.range_ns) : Json()},
                 {"error", one.modelled_ns ? Json(one.error()) : Json()},
                 {"in_range", one.modelled_ns ? Json(one.in_range()) : Json()}});
    results.push_back(json);
  }
  const std::vector<double> sizes = error_sizes(errors);
  return {{"median_error", sizes.empty() ? Json() : Json(median(sizes))}, {"results", results}};
}

}  // namespace rvvtune
