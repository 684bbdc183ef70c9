#include "cli/config_choice.h"

#include <filesystem>

#include "cli/console.h"
#include "input/error.h"
#include "input/words.h"
#include "named_configs.h"

namespace rvvtune {
namespace {

bool is_report_path(const std::string& text) {
  std::error_code ignored;
  return rvvgemm::find_named_config(lower_case(text)) == nullptr &&
         (std::filesystem::exists(text, ignored) || text.ends_with(".json") ||
          text.find('/') != std::string::npos);
}

}  // namespace

ConfigChoice::ConfigChoice(Session& session, std::string text, std::optional<int> threads)
    : target_(session.target()), text_(std::move(text)), threads_(threads) {
  if (is_report_path(text_)) {
    report_ = std::make_shared<Report>(session.load_configs(text_));
    table_ = schedule_table(*report_, Admit::all);
  }
}

Chosen ConfigChoice::jobs_of_report(const Given& cache) const {
  if (!report_ || report_->results.empty()) {
    throw InputError("{}: it has no results to run", text_);
  }
  Chosen chosen{report_->text_at("/model").value_or(""), {}};
  for (const Result& result : report_->results) {
    Problem problem = result.problem;
    problem.cold = cache ? parse_cold(*cache) : problem.cold;
    const auto calls = result.find("calls");
    WeightJobs weight{{{result.layer, result.phase, problem, calls ? calls->number() : 1}}, {}};
    for (const Field& twin : result.list("same_shape_as")) {
      weight.twins.push_back(twin.text());
    }
    chosen.weights.push_back(std::move(weight));
  }
  return chosen;
}

std::optional<int> ConfigChoice::threads_for(const Problem& problem) const {
  const Result* const result = report_ && !threads_ ? nearest_result(*report_, problem) : nullptr;
  return result != nullptr ? result->threads : threads_;
}

NamedChoice ConfigChoice::for_problem(const Problem& problem) const {
  if (!report_) {
    const bool named = rvvgemm::find_named_config(lower_case(text_)) != nullptr;
    return {parse_config(text_, target_, problem, threads_), named ? lower_case(text_) : ""};
  }
  const Result* const result = nearest_result(*report_, problem);
  if (result == nullptr) {
    throw InputError(
        "{} has no result for the weight of {}; leave the problem out to run the report's own",
        text_, describe(problem));
  }
  const int baseline_placement =
      result->default_config ? result->default_config->config.value_or(Config{}).placement : 0;
  if (rvvgemm::find_named_config(result->config_name) != nullptr) {
    Config config = parse_config(result->config_name, target_, problem, threads_for(problem));
    config.placement = baseline_placement;
    return {config, result->config_name, baseline_placement};
  }
  const ScheduleRow* const row = result->problem.m == problem.m ? nullptr : table_.find(problem);
  const ScheduleRow chosen =
      row != nullptr ? *row : ScheduleRow{result, true, problem.m, problem.m};
  std::optional<Config> config = config_from(chosen, target_, problem);
  if (!config) {
    throw InputError(
        "{}: the config of {}, {} with {}, no longer exists in this build on this machine; tune "
        "again",
        text_, describe(chosen.result->problem), chosen.result->chosen.kernel,
        json_text(chosen.result->json.value("config", Json()), -1));
  }
  if (!chosen.tuned) {
    print_note(fmt::format("note: {} has no batch near {}, so the library's own schedule runs it",
                           text_, describe(problem)));
  }
  config->threads = threads_.value_or(config->threads);
  return {*config, "", baseline_placement};
}

std::optional<int> parse_threads(const Given& threads) {
  if (!threads) {
    return std::nullopt;
  }
  const auto counts = parse_integers("--threads", *threads, 1, rvvgemm::kMaxThreads);
  if (counts.size() > 1) {
    throw InputError(
        "--threads: this command takes one count, such as {}; tune --threads {} tries them all",
        counts.back(), *threads);
  }
  return static_cast<int>(counts.front());
}

}  // namespace rvvtune
