#include "report/summary.h"

namespace rvvtune {

// The checks of a dtype's edges are summed up in one row.
Document verification_table(const std::vector<Check>& checks) {
  std::vector<std::pair<Check, int>> rows;
  std::vector<std::string> failures;
  for (const Check& check : checks) {
    if (rows.empty() || check.layer != "edges" ||
        rows.back().first.problem.dtype != check.problem.dtype) {
      rows.emplace_back(check, 0);
    }
    ++rows.back().second;
    Verdict& worst = rows.back().first.verdict;
    const Comparison& found = check.verdict.comparison;
    worst.comparison.max_error_in_tolerances =
        std::max(worst.comparison.max_error_in_tolerances, found.max_error_in_tolerances);
    worst.quantization_loss = std::max(worst.quantization_loss, check.verdict.quantization_loss);
    if (!check.verdict.passed()) {
      worst.comparison.first_failure = found.first_failure;
      failures.push_back(fmt::format("FAILED: {} on {}: {}", describe(check.config),
                                     describe(check.verdict.checked), found.first_failure));
    }
  }
  TextTable table({"layer", "problem", "checked as", "kernel", ">real weights", ">error/tolerance",
                   ">quantising X loses", ">W loses", ">both lose", "result"},
                  2);
  const auto percent = [](double share) { return fmt::format("{:.3f}%", 100 * share); };
  const bool any_real =
      std::ranges::any_of(checks, [](const Check& one) { return one.real.has_value(); });
  for (const auto& [row, count] : rows) {
    const auto error = row.real ? row.real->error : std::nullopt;
    const std::string real = row.real ? fmt::format("{:.3g}%", 100 * row.real->share) : "seeded";
    const bool edges = row.layer == "edges";
    const auto& [checked, comparison, loss] = row.verdict;
    table.add({row.layer,
               edges ? fmt::format("{} of {}", count, dtype_name(row.problem.dtype))
                     : describe(row.problem),
               checked == row.problem || row.real
                   ? ""
                   : fmt::format("M={} N={} K={}", checked.m, checked.n, checked.k),
               edges ? "all" : row.kernel, any_real ? real : "",
               fmt::format("{:.3f}", comparison.max_error_in_tolerances),
               loss ? percent(*loss) : "", error ? percent(error->of_weights) : "",
               error ? percent(error->of_results) : "",
               row.verdict.passed() ? "passed" : "FAILED"});
  }
  Document document;
  document.add(table);
  document.add(failures);
  return document;
}

}  // namespace rvvtune
