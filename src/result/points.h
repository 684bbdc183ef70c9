// The points of a sweep, or of the macros of a user's kernel, as a report keeps them.
#pragma once

#include "machine/statistics.h"
#include "measure/cost_source.h"

namespace rvvtune {

// A value for each thing that varies, by its name.
using Settings = std::map<std::string, std::string>;

struct Varied {
  std::string name;  // a parameter; "tile"; "m", "n" or "k"; or a macro
  std::vector<std::string> values;
  bool is_macro = false;

  bool operator==(const Varied&) const = default;
  [[nodiscard]] bool is_size() const { return !is_macro && name.size() == 1; }
};

// Every combination, with the last of `varied` changing fastest. Throws InputError if there are too
// many to wait for.
std::vector<Settings> points_of(const std::vector<Varied>& varied);

// Whether it is a name with one word or number, which can do no harm in a header.
bool is_macro(const std::string& name, const std::string& value);

// Such as "kb=64 threads=4".
std::string describe(const Settings& settings);

struct SweepPoint {
  Settings settings;
  std::optional<Interval> time_ratio;  // none for the reference itself
};

// The time of one MAC over the reference's. If they are modelled, the interval is what any one
// assumed constant could make of it.
Interval time_ratio(const Problem& problem, const Measurement& timed,
                    const Problem& reference_problem, const Measurement& reference);

struct SkippedPoint {
  std::string job;  // such as "qkv M=64 bf16"
  Settings settings;
  std::string reason;
};

struct Sweep {
  std::vector<Varied> varied;
  std::string against;  // what the changes are taken from
  std::vector<SkippedPoint> skipped;
};

enum class KernelStatus : std::uint8_t { sound, not_compiled, unsuited, wrong, crashed, endless };

inline const std::vector<std::string> kKernelStatusNames{"sound", "not_compiled", "unsuited",
                                                         "wrong", "crashed",      "endless"};

struct KernelPoint {
  Settings macros;
  KernelStatus status = KernelStatus::sound;
  std::string failure = {};
  std::optional<double> speed_up = std::nullopt;  // over `default`, for all problems together

  [[nodiscard]] bool is_faulty() const { return status >= KernelStatus::wrong; }
};

struct KernelRecord {
  std::string file;
  std::vector<KernelPoint> points;

  // The fastest sound point. Null if none was timed.
  [[nodiscard]] const KernelPoint* winner() const;
};

template <class Io>
void fields(Io& io, Varied& varied) {
  io.required("name", varied.name);
  io.required("values", varied.values);
  io("macro", varied.is_macro);
}

template <class Io>
void fields(Io& io, SweepPoint& point) {
  io("settings", point.settings);
  io.object("time_ratio", point.time_ratio, [](Io& inner, Interval& ratio) {
    inner.required("median", ratio.median);
    inner.required("low", ratio.low);
    inner.required("high", ratio.high);
  });
}

template <class Io>
void fields(Io& io, SkippedPoint& skipped) {
  io("job", skipped.job);
  io("settings", skipped.settings);
  io("reason", skipped.reason);
}

template <class Io>
void fields(Io& io, Sweep& sweep) {
  io("varied", sweep.varied);
  io("against", sweep.against);
  io("skipped", sweep.skipped);
}

template <class Io>
void fields(Io& io, KernelPoint& point) {
  io("macros", point.macros);
  io.word("status", point.status, kKernelStatusNames);
  io.if_set("failure", point.failure);
  io("speed_up", point.speed_up);
}

template <class Io>
void fields(Io& io, KernelRecord& record) {
  io("file", record.file);
  io.derived("winner", [&] {
    return record.winner() != nullptr ? std::optional(record.winner()->macros) : std::nullopt;
  });
  io("points", record.points);
}

// The line of a compiler's words that says the most.
std::string first_error(const std::string& words);

}  // namespace rvvtune
