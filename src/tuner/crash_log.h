// Tells a source of costs which configs have crashed, and keeps the journal's line ready for the
// one that is running, in case it is the next.
#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "measure/cost_source.h"
#include "tuner/journal.h"
#include "workload/selection.h"

namespace rvvtune {

class CrashLog {
 public:
  // Until it is destroyed, `if_it_crashes` gets that line before each run of a kernel. It gets an
  // empty one when a crash could not be laid to any job.
  CrashLog(CostSource& source, const std::vector<WeightJobs>& weights, const Journal& journal,
           std::function<void(const std::string&)> if_it_crashes);
  CrashLog(const CrashLog&) = delete;
  CrashLog& operator=(const CrashLog&) = delete;
  ~CrashLog();

 private:
  struct Place {
    std::size_t weight;
    std::size_t job;
  };

  [[nodiscard]] std::string line_for(const Problem& problem, const Config& config) const;

  CostSource& source_;
  const Journal& journal_;
  std::function<void(const std::string&)> if_it_crashes_;
  std::map<Problem, Place> places_;
};

}  // namespace rvvtune
