// A report's table of schedules as a C header, for the library's look-ups.
#include "export/formats.h"

#include <algorithm>
#include <cctype>

#include "input/hash.h"
#include "report/schedule_table.h"
#include "report/summary.h"
#include "report/text_table.h"

namespace rvvtune {
namespace {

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

std::string entry_of(const ScheduleRow& row) {
  const Result& result = *row.result;
  const Problem& problem = result.problem;
  const Config& config = result.chosen.config;
  const Config schedule = row.tuned ? config : Config{};
  const std::string comment =
      row.tuned ? c_comment_text(fmt::format("{} at M={}: {}, {}", result.layer, m_text(problem),
                                             result.chosen.kernel,
                                             duration_text(result.chosen.median_ns())))
                : "the library's own schedule";
  return fmt::format(
      "    /* {} */\n"
      "    {{{{{}, {}, {}, {}}}, {{{}, {}}}, {}, {},\n     {{{}, {}, {}, {}, {}, {}, {}, {}}}}},\n",
      comment, constant("", dtype_name(problem.dtype)), problem.group_size, problem.n, problem.k,
      config.block_n, constant_of("FORMAT_", "format", config.format), row.m_first,
      row.m_last == kNoLastM ? "INT64_MAX" : std::to_string(row.m_last),
      row.tuned ? constant_of("METHOD_", "method", config.method) : "0", schedule.tile_rows,
      schedule.lmul, schedule.mb, schedule.kb, schedule.unroll, schedule.prefetch,
      schedule.threads);
}

std::string definitions_of(const ScheduleTable& table, const MachineKey& machine) {
  std::string entries;
  std::string x_types;
  for (const ScheduleRow& row : table.rows) {
    entries += entry_of(row);
    x_types += fmt::format("      {},\n",
                           constant("TYPE_", rvvgemm::type_info(row.result->problem.x_type).name));
  }
  return fmt::format(
      R"(/* {{dtype, group size, N, K}}, {{block_n, format}}, first M, last M,
 * {{method, tile rows, LMUL, mb, kb, unroll, prefetch, threads}} */
static const rvvgemm_tuning_entry RVVGEMM_TUNED_SYMBOL(_entries)[] = {{
{entries}}};

/* rvvgemm_tuned_v2(), for the library's look-ups. */
static inline const rvvgemm_tuning* RVVGEMM_TUNED_SYMBOL(_v2)(void) {{
  static const rvvgemm_type x_types[] = {{
{x_types}  }};
  static const rvvgemm_tuning_v2 tuning = {{
      {{2, {machine}, RVVGEMM_TUNED_SYMBOL(_entries), {rows}}},
      x_types, {placement}}};
  return &tuning.base;
}}
)",
      fmt::arg("entries", entries), fmt::arg("x_types", x_types),
      fmt::arg("machine", fmt::format("{{{}, {}, {}}}", c_string_literal(machine.core),
                                      machine.vlen, machine.cores)),
      fmt::arg("rows", table.rows.size()),
      fmt::arg("placement",
               constant_of("PLACEMENT_", "placement", static_cast<int>(table.placement))));
}

std::string provenance(const std::string& text) {
  return text.empty() ? "unknown" : c_comment_text(text);
}

}  // namespace

std::string tuning_header(const Report& report) {
  constexpr std::array kCaveats{"", ", which do not predict a board", ", not measured on a board"};
  const auto timing = static_cast<std::size_t>(report.timing);
  const ScheduleTable table = usable_schedule_table(report);
  const std::string definitions = definitions_of(table, report.machine);
  const std::string id =
      stable_hash(definitions).substr(0, 8);  // tells a second header from this one
  return fmt::format(
      R"({opening} {version}. Do not edit.
 * Machine: {machine}
 * Times:   {timing}{caveat}
 * Model:   {model}
 * Build:   {build}{date}{partial}
 *
 * To use several headers in one file, define RVVGEMM_TUNED_NAME before including each further one.
 * Its function is then NAME_v2() in place of rvvgemm_tuned_v2().
 */
#include <rvvgemm.h>

#if !defined(RVVGEMM_TUNED_NAME) && !defined(RVVGEMM_TUNED_H)
#define RVVGEMM_TUNED_H
#define RVVGEMM_TUNED_ID 0x{id}
#define RVVGEMM_TUNED_TIMING "{timing}"
#define RVVGEMM_TUNED_NAME rvvgemm_tuned
#endif

#if defined(RVVGEMM_TUNED_NAME)

{definitions}
#undef RVVGEMM_TUNED_NAME
#elif !defined(RVVGEMM_TUNED_ID) || RVVGEMM_TUNED_ID != 0x{id}
#warning "rvvgemm_tuned_v2() is from another tuning header: merge the reports, or define RVVGEMM_TUNED_NAME"
#endif
)",
      fmt::arg("opening", kHeaderOpening), fmt::arg("version", provenance(report.build.version)),
      fmt::arg("machine", c_comment_text(describe(report.machine))),
      fmt::arg("timing", kTimingNames.at(timing)), fmt::arg("caveat", kCaveats.at(timing)),
      fmt::arg("model", provenance(report.model)), fmt::arg("build", provenance(report.build.id)),
      fmt::arg("date", report.created.empty() ? "" : ", run on " + c_comment_text(report.created)),
      fmt::arg("partial", report.interrupted ? kPartialHeaderLine : ""), fmt::arg("id", id),
      fmt::arg("definitions", definitions));
}

}  // namespace rvvtune
