// What a report can be exported as.
#pragma once

#include "export/tuning_file.h"
#include "export/tuning_header.h"

namespace rvvtune {

// docs/reports.md describes each format, and each has a file in this folder.
std::string sglang_settings(const Report& report);
std::string gbench_json(const Report& report);
std::vector<std::string> gbench_omissions(const Report& report);
std::string trials_csv(const Report& report);
std::string html_page(const Report& report);
std::string markdown_summary(const Report& report);
std::string svg_plot(const Report& report);

inline constexpr std::string_view kMacrosOpening = "/* Macros from rvvgemm-tune";
std::string macros_header(const Report& report);

// Each gives the same bytes for the same report.
struct ExportFormat {
  const char* name;
  std::string (*write)(const Report&);
  std::vector<std::string> (*omissions)(const Report&) = nullptr;  // if it may leave results out
  bool takes_passes = false;  // otherwise the report must have results
};

inline constexpr std::array kExportFormats{
    ExportFormat{"header", tuning_header, tuning_omissions},
    ExportFormat{"table", tuning_file, tuning_omissions},
    ExportFormat{"tuning", tuning_file, tuning_omissions},
    ExportFormat{"sglang", sglang_settings},
    ExportFormat{"gbench", gbench_json, gbench_omissions},
    ExportFormat{"csv", trials_csv},
    ExportFormat{"html", html_page, nullptr, true},
    ExportFormat{"markdown", markdown_summary, nullptr, true},
    ExportFormat{"svg", svg_plot, nullptr, true},
    ExportFormat{"macros", macros_header}};

inline std::vector<std::string> export_format_names() {
  return mapped(kExportFormats,
                [](const ExportFormat& format) { return std::string(format.name); });
}

}  // namespace rvvtune
