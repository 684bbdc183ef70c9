#include "export/formats.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <map>
#include <set>

#include "export/plot.h"
#include "report/summary.h"

namespace rvvtune {
namespace {

constexpr std::string_view kStyle = R"(
body { font: 15px/1.45 system-ui, sans-serif; color: #222; background: #fff; max-width: 76em; margin: 2em auto; padding: 0 1em; }
h2 { margin-top: 1.8em; border-bottom: 1px solid #ddd; }
svg { max-width: 100%; height: auto; vertical-align: top; }
table { display: block; overflow-x: auto; border-collapse: collapse; margin: 1em 0; font-size: 13px; font-variant-numeric: tabular-nums; }
th, td { padding: 0.25em 0.7em; text-align: left; white-space: nowrap; border-bottom: 1px solid #eee; }
.right { text-align: right; }
.timing { padding: 0.5em 0.8em; background: #fff4d6; font-weight: bold; }
summary { cursor: pointer; padding: 0.2em 0; }
)";

// `about` goes with a body, and `otherwise` stands for none. Only the body is HTML.
std::string section(std::string_view title, std::string_view about, const std::string& body,
                    std::string_view otherwise = "") {
  return fmt::format("<h2>{}</h2>\n<p>{}</p>\n{}", html_text(title),
                     html_text(body.empty() ? otherwise : about), body);
}

std::string bullets(const std::vector<std::string>& lines) {
  std::string items;
  for (const std::string& line : lines) {
    items += fmt::format("<li>{}</li>\n", html_text(line));
  }
  return items.empty() ? "" : fmt::format("<ul>\n{}</ul>\n", items);
}

std::string parameter_effects(const Report& report) {
  std::string html;
  for (const Result& result : report.results) {
    if (const std::string plots = parameter_plots(result); !plots.empty()) {
      html += fmt::format("<details{}><summary>{}</summary>\n{}</details>\n",
                          html.empty() ? " open" : "", html_text(name_of(result)), plots);
    }
  }
  return html;
}

std::map<std::string, double> counts_of(const Result& result,
                                        std::map<std::string, std::set<std::string>>& unread) {
  std::map<std::string, double> counts;
  if (const std::optional<Modelled>& model = result.chosen.modelled) {
    counts = {{"modelled compute_cycles", model->compute_cycles},
              {"modelled memory_cycles", model->memory_cycles},
              {"modelled instructions", model->instructions},
              {"modelled vector_instructions", model->vector_instructions}};
  }
  for (const Count& count : result.chosen.counters) {
    if (count.value) {
      counts[count.name] = *count.value;
    } else {
      unread[count.reason.empty() ? "the report gives no reason" : count.reason].insert(count.name);
    }
  }
  return counts;
}

std::string counters_html(const Report& report) {
  std::map<std::string, std::set<std::string>> unread;  // by reason
  std::vector<std::map<std::string, double>> rows;
  std::set<std::string> names;
  for (const Result& result : report.results) {
    for (const auto& [name, count] : rows.emplace_back(counts_of(result, unread))) {
      names.insert(name);
    }
  }
  std::vector<std::string> headings{"result"};
  for (const std::string& name : names) {
    headings.push_back(">" + name);
  }
  TextTable table(headings);
  for (std::size_t i = 0; i < rows.size(); ++i) {
    std::vector<std::string> cells{name_of(report.results[i])};
    for (const std::string& name : names) {
      const auto count = rows[i].find(name);
      cells.push_back(count == rows[i].end()
                          ? ""
                          : fmt::format("{:.{}f}", count->second, count->second < 100 ? 3 : 0));
    }
    table.add(cells);
  }
  std::vector<std::string> notes;
  notes.reserve(unread.size());
  for (const auto& [reason, counters] : unread) {
    notes.push_back(fmt::format("No {}: {}.", fmt::join(counters, ", "), reason));
  }
  return (names.empty() ? "" : table.html()) + bullets(notes);
}

}  // namespace

std::string html_page(const Report& report) {
  const std::string title = html_text(fmt::format(
      "{} on {}", report.model.empty() ? "Linear layers" : report.model, report.machine.core));
  std::string body = section(
      "Results", "A time is the median of one call.",
      times_table(report).html() + configs_table(report).html() + bullets(notes_on(report)));
  body += section("Roofline",
                  "The line is what memory and the multipliers allow on the best thread count. "
                  "Warm weights can pass its slope.",
                  roofline_plots(report));
  body += section("Speed-up by layer", "Each baseline's time over this config's.",
                  speed_up_plot(report), "This report has no baselines.");
  body += section("Thread scaling",
                  "The best trial at each count. A search spends fewer trials on poor counts, so "
                  "those may be understated.",
                  thread_plots(report),
                  "This report has no search over several thread counts; tune makes one.");
  body += section("Each parameter's effect",
                  "Grey dots are trials, and the line joins the best at each value. Trials are "
                  "ranked on few samples.",
                  parameter_effects(report), "This report has no search; tune makes one.");
  body += section("Counters", "For one call.", counters_html(report), "This report has none.");
  return fmt::format(R"(<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{0}</title>
<style>{1}</style>
</head>
<body>
<h1>{0}</h1>
<p class="timing">{2}</p>
{3}</body>
</html>
)",
                     title, kStyle, html_text(timing_line(report.timing, report.machine)), body);
}

}  // namespace rvvtune
