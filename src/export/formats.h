// What a report can be exported as.
#pragma once

#include <algorithm>
#include <array>
#include <string>
#include <vector>

#include "export/gbench.h"
#include "export/page.h"
#include "export/sglang_settings.h"
#include "export/trials_csv.h"
#include "export/tuning_header.h"

namespace rvvtune {

// Each takes a report with results, and gives the same bytes for the same report.
struct ExportFormat {
  const char* name;
  std::string (*write)(const Report&);
  std::vector<std::string> (*omissions)(const Report&) = nullptr;  // if it may leave results out
};

inline constexpr std::array kExportFormats{
    ExportFormat{"header", tuning_header, header_omissions},
    ExportFormat{"sglang", sglang_settings}, ExportFormat{"gbench", gbench_json, gbench_omissions},
    ExportFormat{"csv", trials_csv}, ExportFormat{"html", html_page}};

inline std::vector<std::string> export_format_names() {
  std::vector<std::string> names(kExportFormats.size());
  std::ranges::transform(kExportFormats, names.begin(), &ExportFormat::name);
  return names;
}

}  // namespace rvvtune
