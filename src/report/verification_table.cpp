#include "report/verification_table.h"

#include <fmt/format.h>

#include <algorithm>

#include "measure/config.h"
#include "report/text_table.h"

namespace rvvtune {

std::string verification_table(const Json& results) {
  std::vector<Json> rows;
  std::string failures;
  for (const Json& result : results) {
    if (rows.empty() || result["layer"] != "edges" || rows.back()["dtype"] != result["dtype"]) {
      rows.push_back(result);
    }
    Json& row = rows.back();
    row["checks"] = row.value("checks", 0) + 1;
    row["verified"] = row["verified"] && result["verified"];
    for (const char* error : {"max_error_in_tolerances", "quantization_loss"}) {
      row[error] = std::max(row.value(error, Json()), result.value(error, Json()));
    }
    if (result.contains("failure")) {
      failures += fmt::format("FAILED: {} on {}: {}\n",
                              describe(read_config(Field(result["config"], "config"))),
                              describe(read_problem(Field(result["checked"], "problem"))),
                              result["failure"].get<std::string>());
    }
  }
  TextTable table({"layer", "problem", "checked as", "kernel", ">error/tolerance",
                   ">quantising loses", "result"});
  for (const Json& row : rows) {
    const bool edges = row["layer"] == "edges";
    const Problem problem = read_problem(Field(row, "result"));
    const Problem checked = read_problem(Field(row["checked"], "result"));
    const auto cell = [](const Json& value, double factor, const char* unit) {
      return value.is_null() ? "" : fmt::format("{:.3f}{}", factor * value.get<double>(), unit);
    };
    table.add(
        {row["layer"],
         edges ? fmt::format("{} of {}", row["checks"].get<int>(), row["dtype"].get<std::string>())
               : describe(problem),
         checked == problem ? "" : fmt::format("M={} N={} K={}", checked.m, checked.n, checked.k),
         edges ? "all" : row["kernel"], cell(row["max_error_in_tolerances"], 1, ""),
         cell(row["quantization_loss"], 100, "%"), row["verified"] ? "passed" : "FAILED"});
  }
  return table.text() + failures;
}

}  // namespace rvvtune
