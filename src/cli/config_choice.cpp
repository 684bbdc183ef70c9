#include "cli/config_choice.h"

#include <filesystem>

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
    report_ = session.load_configs(text_);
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
  if (rvvgemm::find_named_config(result->config_name) != nullptr) {
    return {parse_config(result->config_name, target_, problem, threads_for(problem)),
            result->config_name};
  }
  Config config = result->chosen.config.value_or(Config{});
  config.threads = threads_.value_or(config.threads);
  if (!try_plan(target_, problem, config)) {
    throw InputError(
        "{}: the config of {}, {} with {}, no longer exists in this build on this machine; tune "
        "again",
        text_, describe(result->problem), result->chosen.kernel,
        json_text(result->json.value("config", Json()), -1));
  }
  return {config, ""};
}

std::optional<int> parse_threads(const Given& threads) {
  if (!threads) {
    return std::nullopt;
  }
  return static_cast<int>(parse_integer("--threads", *threads, 1, rvvgemm::kMaxThreads));
}

}  // namespace rvvtune
