// The record of a tuning run as it happens, from which another process can carry on.
//
// One JSON object a line. The first says what the run is. Each later one has `seconds`, the budget
// spent so far, and the run's placement, one trial, or the finished results of one weight with the
// limits that it had. A line is one write, so a killed process leaves at most a torn last line,
// which is dropped.
#pragma once

#include <cmath>

#include "result/result.h"
#include "result/tuned_run.h"

namespace rvvtune {

// What bounds a search; infinite where nothing does.
struct Limits {
  double seconds = HUGE_VAL;
  double trials = HUGE_VAL;

  [[nodiscard]] bool exceeds(const Limits& other) const {
    return seconds > other.seconds || trials > other.trials;
  }
};

class Journal {
 public:
  struct Entry {
    std::size_t job;
    Trial trial;
  };
  struct Finished {
    std::vector<Result> results;
    Limits limits;
  };

  // `run` is what must be equal for a run to resume. Without `resume`, an unfinished journal at
  // `path` is moved aside, never overwritten. Throws InputError, naming what differs.
  Journal(std::filesystem::path path, const TunedRun& run, bool resume);
  Journal() = default;  // keeps nothing
  Journal(const Journal&) = delete;
  Journal& operator=(const Journal&) = delete;
  ~Journal();

  // What was read back.
  [[nodiscard]] double seconds_spent() const { return seconds_spent_; }
  [[nodiscard]] std::size_t resumed_trials() const { return resumed_trials_; }
  [[nodiscard]] std::vector<Entry> trials_of(std::size_t weight) const;
  [[nodiscard]] std::optional<Finished> results_of(std::size_t weight) const;
  [[nodiscard]] std::optional<Placement> placement() const { return placement_; }
  [[nodiscard]] const std::vector<std::string>& notes() const { return notes_; }

  static std::string trial_line(double seconds, std::size_t weight, const Entry& entry);
  void add_trial(double seconds, std::size_t weight, const Entry& entry);
  void add_placement(double seconds, Placement placement);
  void add_results(double seconds, std::size_t weight, const Finished& finished);
  void finish(double seconds);

  [[nodiscard]] int descriptor() const { return descriptor_; }

 private:
  void open_locked();
  void read_back(std::string_view text, const TunedRun& run);
  void set_aside();
  void append(const std::string& line);

  std::filesystem::path path_;
  int descriptor_ = -1;
  double seconds_spent_ = 0;
  std::size_t resumed_trials_ = 0;
  std::map<std::size_t, std::vector<Entry>> trials_;
  std::map<std::size_t, Finished> results_;
  std::optional<Placement> placement_;
  std::vector<std::string> notes_;
};

}  // namespace rvvtune
