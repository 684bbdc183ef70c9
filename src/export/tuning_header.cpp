#include "export/tuning_header.h"

#include <algorithm>
#include <cctype>
#include <cmath>
#include <map>

#include "input/error.h"
#include "report/text_table.h"

namespace rvvtune {
namespace {

using ByRows = std::map<std::int64_t, const Result*>;

// A batch this many times smaller than the one tuned is bound by other things.
constexpr std::int64_t kFarBelow = 8;

std::string constant(std::string_view prefix, const std::string& word) {
  std::string name = fmt::format("RVVGEMM_{}{}", prefix, word);
  std::ranges::transform(name, name.begin(), [](unsigned char letter) {
    return static_cast<char>(std::toupper(letter));
  });
  return name;
}

std::string constant_of(std::string_view prefix, std::string_view parameter, int value) {
  return constant(prefix, parameter_named(parameter).text(value));
}

std::string entry(const Problem& problem, const Config& config, std::int64_t first,
                  const std::string& last, bool with_schedule) {
  const Config schedule = with_schedule ? config : Config{};
  return fmt::format(
      "    {{{{{}, {}, {}, {}}}, {{{}, {}}}, {}, {},\n     {{{}, {}, {}, {}, {}, {}, {}, {}}}}},\n",
      constant("", rvvgemm::dtype_info(problem.dtype).name), problem.group_size, problem.n,
      problem.k, config.block_n, constant_of("FORMAT_", "format", config.format), first, last,
      with_schedule ? constant_of("METHOD_", "method", config.method) : "0", schedule.tile_rows,
      schedule.lmul, schedule.mb, schedule.kb, schedule.unroll, schedule.prefetch,
      schedule.threads);
}

// Each M goes to the tuned batch that is nearest in ratio. The schedule of a single row suits no
// other batch, and the library's own serves where nothing near was tuned.
std::string entries_of(const ByRows& results) {
  const Result& any = *results.begin()->second;
  const auto own = [&](std::int64_t first, const std::string& last) {
    return "    /* the library's own schedule */\n" +
           entry(any.problem, *any.chosen.config, first, last, false);
  };
  std::string text;
  std::int64_t next = 1;
  for (auto at = results.begin(); at != results.end(); ++at) {
    const auto& [m, result] = *at;
    if (const std::int64_t first =
            std::max(next, m == 1 ? 1 : std::max<std::int64_t>(2, m / kFarBelow + 1));
        first > next) {
      text += own(next, std::to_string(first - 1));
      next = first;
    }
    const auto after = std::next(at);
    std::int64_t last = m == 1 ? 1 : 0;  // 0: no end
    if (m != 1 && after != results.end()) {
      last = static_cast<std::int64_t>(std::sqrt(static_cast<double>(m * after->first)));
    }
    const Config& config = *result->chosen.config;
    text += fmt::format(
        "    /* {} */\n",
        c_comment_text(fmt::format("{} at M={}: {}, {}{}", result->layer, m, result->chosen.kernel,
                                   duration_text(result->chosen.median_ns),
                                   config.placement != 0 ? ", threads spread over the L2s" : "")));
    text +=
        entry(result->problem, config, next, last == 0 ? "INT64_MAX" : std::to_string(last), true);
    next = last + 1;
  }
  return results.rbegin()->first == 1 ? text + own(2, "INT64_MAX") : text;
}

std::map<WeightKey, ByRows> by_weight(const Report& report) {
  require_one_layout_a_weight(report.results);
  std::map<WeightKey, ByRows> weights;
  for (const Result& result : report.results) {
    if (result.verified != true || !result.chosen.config) {
      continue;
    }
    weights[result.problem.weight_key()].emplace(result.problem.m, &result);
  }
  if (weights.empty()) {
    throw InputError("{}: no result is verified, so there is nothing for a header", report.origin);
  }
  return weights;
}

std::string provenance(const Report& report, const char* pointer) {
  return c_comment_text(report.text_at(pointer).value_or("unknown"));
}

}  // namespace

std::string tuning_header(const Report& report) {
  constexpr std::array kCaveats{"", ", which do not predict a board", ", not measured on a board"};
  const auto timing = static_cast<std::size_t>(report.timing);
  const std::optional<std::string> created = report.text_at("/created");
  std::string entries;
  for (const auto& [key, results] : by_weight(report)) {
    entries += entries_of(results);
  }
  return fmt::format(
      R"({} {}. Do not edit.
 * Machine: {}
 * Times:   {}{}
 * Model:   {}
 * Build:   {}{}
 */
#ifndef RVVGEMM_TUNED_H
#define RVVGEMM_TUNED_H

#include <rvvgemm.h>

#define RVVGEMM_TUNED_TIMING "{}"

/* {{dtype, group size, N, K}}, {{block_n, format}}, first M, last M,
 * {{method, tile rows, LMUL, mb, kb, unroll, prefetch, threads}} */
static const rvvgemm_tuning_entry rvvgemm_tuned_entries[] = {{
{}}};

/* For rvvgemm_tuned_layout and rvvgemm_tuned_schedule. */
static inline const rvvgemm_tuning* rvvgemm_tuned(void) {{
  static const rvvgemm_tuning tuning = {{
      {}, {{{}, {}, {}}}, rvvgemm_tuned_entries,
      sizeof rvvgemm_tuned_entries / sizeof rvvgemm_tuned_entries[0]}};
  return &tuning;
}}

#endif
)",
      kHeaderOpening, provenance(report, "/build/version"),
      c_comment_text(describe(report.machine)), kTimingNames.at(timing), kCaveats.at(timing),
      provenance(report, "/model"), provenance(report, "/build/id"),
      created ? ", run on " + c_comment_text(*created) : "", kTimingNames.at(timing), entries,
      static_cast<int>(RVVGEMM_TUNING_VERSION), c_string_literal(report.machine.core),
      report.machine.vlen, report.machine.cores);
}

}  // namespace rvvtune
