// Results as text for people. Each kind has a file of its own.
#pragma once

#include "report/document.h"
#include "report/report.h"

namespace rvvtune {

// What kind of times these are, and of which machine.
std::string timing_line(Timing timing, const MachineKey& machine);

// Such as "qkv prefill M=64 bf16".
std::string name_of(const Result& result);

// Such as "5.10 ms +-0.4%".
std::string time_cell(const Measurement& timed);

// Such as "1.24x (8t)"; empty without a baseline.
std::string speed_up_cell(const Result& result, const std::optional<Measurement>& baseline);

// The model's range or the median's interval, where the tables show one.
std::optional<Interval> time_bounds(const Measurement& timed);

// IPC, MAC/cycle and the two miss rates. Each is empty if it was not counted.
std::vector<std::string> counter_cells(const Measurement& timed);

// The tables of a report of any command, what they do not tell, and the warnings.
Document summary_of(const Report& report);

// The results of a sweep that differ in its varied things alone.
struct Series {
  std::string name;
  std::vector<const Result*> points;
};
std::vector<Series> series_of(const Report& report);
std::string value_of(const Result& result, const Varied& varied);

// Which weights a tuning leaves to ggml; empty if none was raced.
std::string races_text(const Report& report);

// The summary's parts for a deployment, a sweep, a user's kernel, a forward pass and a tuning.
void add_deployment(Document& document, const Report& report);
void add_points(Document& document, const Report& report);
void add_kernel_points(Document& document, const KernelRecord& record);
void add_passes(Document& document, const Report& report);
void add_request(Document& document, const Report& report);

// `if_not_timed` is the outcome of a point that has neither a fault nor a time.
TextTable kernel_points_table(const KernelRecord& record, const char* if_not_timed);

// What --explain prints. A series of two points has those side by side, and any other result is
// beside `default` if it differs from that.
std::string explanations_of(const Report& report);

Document verification_table(const std::vector<Check>& checks);

// Chrome's trace events, which Perfetto opens: a process for each pass, and one run of each phase.
std::string passes_trace(const Report& report);

}  // namespace rvvtune
