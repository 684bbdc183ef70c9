#include "run/config_choice.h"

#include <filesystem>

#include "driver/named_configs.h"
#include "driver/user_kernel.h"
#include "input/error.h"
#include "input/words.h"
#include "output/console.h"

namespace rvvtune {
namespace {

bool is_report_path(const std::string& text) {
  std::error_code ignored;
  return rvvgemm::find_named_config(lower_case(text)) == nullptr &&
         (std::filesystem::exists(text, ignored) || text.ends_with(".json") ||
          text.find('/') != std::string::npos);
}

}  // namespace

ConfigChoice::ConfigChoice(Session& session, const Given& text, std::optional<int> threads)
    : target_(session.target()), text_(text.value_or("default")), threads_(threads) {
  if (is_report_path(text_)) {
    report_ = std::make_unique<Report>(session.load_configs(text_));
    table_ = schedule_table(*report_, Admit::all);
  } else if (lower_case(text_).starts_with("matrix") && !target_.chip.has_units()) {
    print_note("note: no core here can run the method matrix, so matrix is the same as rvv");
  }
}

Chosen ConfigChoice::jobs_of_report(std::optional<bool> cold) const {
  if (!report_ || report_->results.empty()) {
    throw InputError("{}: it has no results to run", text_);
  }
  Chosen chosen{report_->model, {}};
  for (const Result& result : report_->results) {
    chosen.weights.push_back({{static_cast<const Job&>(result)}, result.twins});
    chosen.weights.back().jobs.front().problem.cold = cold.value_or(result.problem.cold);
  }
  return chosen;
}

std::optional<int> ConfigChoice::threads_for(const Problem& problem) const {
  const Result* const result = report_ && !threads_ ? nearest_result(*report_, problem) : nullptr;
  return result != nullptr ? result->threads : threads_;
}

NamedChoice ConfigChoice::for_problem(const Problem& problem) const {
  if (!report_) {
    std::string name = lower_case(text_);
    name = name == "sglang" && !problem.has_sglang_kernel() ? "rvv" : name;
    const bool named = rvvgemm::find_named_config(name) != nullptr;
    return {parse_config(text_, target_, problem, threads_), named ? name : ""};
  }
  const Result* const result = nearest_result(*report_, problem);
  if (result == nullptr) {
    throw InputError(
        "{} has no result for the weight of {}; leave the problem out to run the report's own",
        text_, describe(problem));
  }
  const int baseline_placement =
      result->default_config ? result->default_config->config.placement : 0;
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
        describe(chosen.result->chosen.config));
  }
  if (!chosen.tuned) {
    print_note(fmt::format("note: {} has no batch near {}, so the library's own schedule runs it",
                           text_, describe(problem)));
  }
  config->threads = threads_.value_or(config->threads);
  return {*config, "", baseline_placement};
}

Config ConfigChoice::on_user_tile(const Problem& problem) const {
  const rvvgemm::Loop& loop = rvvgemm::user_kernel()->loop;
  const int lmul =
      std::ranges::max(rvvgemm::kLmuls, {}, [&loop](int one) { return loop.max_rows(one); });
  if (rvvgemm::find_kernel(target_, problem.dtype, RVVGEMM_METHOD_USER, problem.x_type) ==
      nullptr) {
    throw KernelFault(
        KernelStatus::unsuited,
        fmt::format("it cannot run {} with {} activations on this machine{}",
                    dtype_name(problem.dtype), rvvgemm::type_info(problem.x_type).name,
                    target_.rvv() || loop.kr == 1
                        ? ""
                        : fmt::format(", which has no RVV; add --simulate {}", kUsualBoard)));
  }
  if (const Result* const tuned = report_ ? nearest_result(*report_, problem) : nullptr;
      tuned != nullptr && tuned->chosen.config.method == RVVGEMM_METHOD_USER) {
    Config config = tuned->chosen.config;
    config.lmul = lmul;
    config.tile_rows =
        static_cast<int>(std::min<std::int64_t>(loop.max_rows(lmul), problem.product_m()));
    config.threads = threads_.value_or(config.threads);
    return config;
  }
  const bool plain = report_ || lower_case(text_) == "default";
  return parse_config(
      fmt::format("block_n={},method=user{}", target_.lanes(lmul), plain ? "" : "," + text_),
      target_, problem, threads_);
}

}  // namespace rvvtune
