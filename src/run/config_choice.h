// What --config means for each problem.
#pragma once

#include "report/schedule_table.h"
#include "run/session.h"

namespace rvvtune {

struct NamedChoice {
  Config config;
  std::string name;            // "default" or "sglang" if it is that
  int baseline_placement = 0;  // as the report's baselines had it
};

class ConfigChoice {
 public:
  // `text` is a name, settings or the path of a report. Without one, it is "default".
  ConfigChoice(Session& session, const Given& text, std::optional<int> threads);

  [[nodiscard]] bool is_report() const { return report_ != nullptr; }
  [[nodiscard]] NamedFile as_input() const {
    return {"the report of --config", is_report() ? Given(text_) : std::nullopt};
  }

  // The report's own problems, in another cache mode if one is given.
  [[nodiscard]] Chosen jobs_of_report(std::optional<bool> cold) const;

  // --threads, or else the one that the report's result was made with, if any.
  [[nodiscard]] std::optional<int> threads_for(const Problem& problem) const;

  // A report's config for this problem, or else the one that its tuning header would have. A name
  // there means what it means today.
  // Throws InputError if there is none, or if it no longer exists.
  [[nodiscard]] NamedChoice for_problem(const Problem& problem) const;

  // The same on the user's tile that is being run. Throws KernelFault if that cannot run the
  // problem.
  [[nodiscard]] Config on_user_tile(const Problem& problem) const;

  [[nodiscard]] const std::string& text() const { return text_; }

 private:
  Target target_;
  std::string text_;
  std::optional<int> threads_;
  std::unique_ptr<const Report> report_;
  ScheduleTable table_;
};

}  // namespace rvvtune
