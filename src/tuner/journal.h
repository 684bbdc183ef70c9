// The record of a tuning run as it happens, from which another process can carry on.
//
// One JSON object a line. The first says what the run is. Each later one has `seconds`, the budget
// spent so far, and either one trial or the finished results of one weight. A line is one write, so
// a killed process leaves at most a torn last line, which is dropped.
#pragma once

#include <cstddef>
#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "tuner/trial.h"

namespace rvvtune {

class Journal {
 public:
  struct Entry {
    std::size_t job;
    Trial trial;
  };

  // `run` is what must be equal for a run to resume. Without `resume`, an unfinished journal at
  // `path` is moved aside, never overwritten. Throws InputError, naming what differs.
  Journal(std::filesystem::path path, const Json& run, bool resume);
  Journal(const Journal&) = delete;
  Journal& operator=(const Journal&) = delete;
  ~Journal();

  // What was read back.
  [[nodiscard]] double seconds_spent() const { return seconds_spent_; }
  [[nodiscard]] std::size_t resumed_trials() const { return resumed_trials_; }
  [[nodiscard]] std::vector<Entry> trials_of(std::size_t weight) const;
  [[nodiscard]] Json results_of(std::size_t weight) const;  // null if it was not finished
  [[nodiscard]] const std::vector<std::string>& notes() const { return notes_; }

  static std::string trial_line(double seconds, std::size_t weight, const Entry& entry);
  void add_trial(double seconds, std::size_t weight, const Entry& entry);
  void add_results(double seconds, std::size_t weight, const Json& results);
  void finish(double seconds);

  [[nodiscard]] int descriptor() const { return descriptor_; }

 private:
  void open_locked();
  void read_back(std::string_view text, const Json& run);
  void set_aside();
  void append(const std::string& line);

  std::filesystem::path path_;
  int descriptor_ = -1;
  double seconds_spent_ = 0;
  std::size_t resumed_trials_ = 0;
  std::map<std::size_t, std::vector<Entry>> trials_;
  std::map<std::size_t, Json> results_;
  std::vector<std::string> notes_;
};

}  // namespace rvvtune
