#include "compare/model_error.h"

#include "input/record.h"
#include "report/summary.h"

namespace rvvtune {
namespace {

struct Overall {
  std::size_t modelled = 0;
  std::size_t in_range = 0;
  std::optional<double> median_error;  // of their sizes
};

Overall overall(const std::vector<ModelError>& errors) {
  Overall all;
  std::vector<double> sizes;
  for (const ModelError& one : errors) {
    if (one.modelled) {
      sizes.push_back(std::abs(one.error()));
      all.in_range += one.in_range() ? 1 : 0;
    }
  }
  all.modelled = sizes.size();
  all.median_error = sizes.empty() ? std::nullopt : std::optional(median(sizes));
  return all;
}

TimeRange range_of(const ModelError& one) {
  return one.modelled && one.modelled->modelled ? one.modelled->modelled->range_ns : TimeRange();
}

}  // namespace

bool ModelError::in_range() const {
  const TimeRange range = range_of(*this);
  const auto ns = static_cast<std::int64_t>(measured->median_ns());
  return !range.empty() && range[0] <= ns && ns <= range[1];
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
      ModelError& one =
          errors.emplace_back(ModelError{&result, std::string(name), &measured, std::nullopt});
      if (try_plan(target, result.problem, measured.config) &&
          kernel_of(target, result.problem, measured.config) == measured.kernel) {
        one.modelled = model.measure(result.problem, std::array{measured.config}, {}).front();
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
    table.add({name_of(*one.result), one.config_name, std::to_string(one.measured->config.threads),
               duration_text(one.measured->median_ns()),
               one.modelled ? duration_text(one.modelled->median_ns()) : "",
               range_text(range_of(one)),
               one.modelled ? fmt::format("{:+.1f}%", 100 * one.error()) : "",
               one.modelled ? remark : "this build and profile have no " + one.measured->kernel});
  }
  const Overall all = overall(errors);
  return table.text() +
         (all.median_error
              ? fmt::format("\nThe median error is {:.1f}%, and {} of {} measured times are in the "
                            "range. An error above 0 means that the board was faster.\n",
                            100 * *all.median_error, all.in_range, all.modelled)
              : "");
}

Json model_errors_json(const std::vector<ModelError>& errors) {
  Json results = Json::array();
  for (const ModelError& one : errors) {
    Json json = {{"layer", one.result->layer}, {"phase", one.result->phase}};
    json.update(problem_json(one.result->problem));
    json.update({{"config_name", one.config_name},
                 {"config", config_json(one.measured->config)},
                 {"measured_ns", one.measured->median_ns()},
                 {"modelled_ns", one.modelled ? Json(one.modelled->median_ns()) : Json()},
                 {"range_ns", one.modelled ? Json(range_of(one)) : Json()},
                 {"error", one.modelled ? Json(one.error()) : Json()},
                 {"in_range", one.modelled ? Json(one.in_range()) : Json()}});
    results.push_back(json);
  }
  return {{"median_error", json_of(overall(errors).median_error)}, {"results", results}};
}

}  // namespace rvvtune
