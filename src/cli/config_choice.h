// What --config means for each problem.
#pragma once

#include <optional>
#include <string>

#include "cli/session.h"

namespace rvvtune {

struct NamedChoice {
  Config config;
  std::string name;  // "default" or "sglang" if it is that
};

class ConfigChoice {
 public:
  // `text` is a name, settings or the path of a report.
  ConfigChoice(Session& session, std::string text, std::optional<int> threads);

  [[nodiscard]] const std::optional<Report>& report() const { return report_; }

  // The report's own problems, in another cache mode if one is given.
  [[nodiscard]] Chosen jobs_of_report(const Given& cache) const;

  // --threads, or else the one that the report's result was made with, if any.
  [[nodiscard]] std::optional<int> threads_for(const Problem& problem) const;

  // A report's config for this weight and the nearest M. A name there means what it means today.
  // Throws InputError if there is none, or if it no longer exists.
  [[nodiscard]] NamedChoice for_problem(const Problem& problem) const;

 private:
  Target target_;
  std::string text_;
  std::optional<int> threads_;
  std::optional<Report> report_;
};

std::optional<int> parse_threads(const Given& threads);

}  // namespace rvvtune
