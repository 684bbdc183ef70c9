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
h1 + p { padding: 0.5em 0.8em; background: #fff4d6; font-weight: bold; }
summary { cursor: pointer; padding: 0.2em 0; }
)";

// `about` goes with a body, and `otherwise` stands for none. Only the body is HTML.
std::string section(std::string_view title, std::string_view about, const std::string& body,
                    std::string_view otherwise = "") {
  return fmt::format("<h2>{}</h2>\n<p>{}</p>\n{}", html_text(title),
                     html_text(body.empty() ? otherwise : about), body);
}

std::string side_by_side(const std::vector<Plot>& plots) {
  return joined(mapped(plots, &Plot::svg), "");
}

std::string parameter_effects(const Report& report) {
  std::string html;
  for (const Result& result : report.results) {
    if (const std::string plots = side_by_side(parameter_plots(result)); !plots.empty()) {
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
  std::string notes;
  for (const auto& [reason, lacking] : unread) {
    notes +=
        fmt::format("<li>No {}: {}.</li>\n", html_text(joined(lacking, ", ")), html_text(reason));
  }
  return (names.empty() ? "" : table.html()) + (notes.empty() ? "" : "<ul>\n" + notes + "</ul>\n");
}

std::string sections_of_results(const Report& report) {
  return section("Roofline",
                 "The line is what memory and the multipliers allow on the best thread count. "
                 "Warm weights can pass its slope.",
                 side_by_side(roofline_plots(report))) +
         section("Speed-up by layer", "Each baseline's time over this config's.",
                 side_by_side(speed_up_plots(report)), "This report has no baselines.") +
         section("Thread scaling", "Each line joins trials that differ in the threads alone.",
                 side_by_side(thread_plots(report)),
                 "This report has no trials that differ in the threads alone; sweep --vary threads "
                 "makes them.") +
         section("Each parameter's effect",
                 "Each plot has trials that differ in that parameter alone; point at a dot for its "
                 "config. "
                 "Trials have few samples, so use sweep to be sure of an effect.",
                 parameter_effects(report), "This report has no search; tune makes one.") +
         section("Counters", "For one call.", counters_html(report), "This report has none.");
}

}  // namespace

std::string html_page(const Report& report) {
  const std::string title = html_text(fmt::format(
      "{} on {}", report.model.empty() ? "Linear layers" : report.model, report.machine.core));
  const std::string body =
      summary_of(report).html() +
      (report.sweep || !report.passes.empty() ? svg_plot(report) : sections_of_results(report));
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
{2}</body>
</html>
)",
                     title, kStyle, body);
}

}  // namespace rvvtune
