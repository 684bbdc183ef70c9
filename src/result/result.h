// All that was found out about one problem, as one type from the measurement to the report.
#pragma once

#include "measure/cost_source.h"
#include "measure/quantization_error.h"
#include "result/points.h"
#include "workload/selection.h"

namespace rvvtune {

enum class TrialStatus : std::uint8_t { timed, wrong, crashed };

inline const std::vector<std::string> kTrialStatusNames{"timed", "wrong", "crashed"};

// One config, tried on one problem.
struct Trial {
  Config config;
  TrialStatus status = TrialStatus::timed;
  double cost_ns = 0;  // for ranking only: the lowest of many noisy costs is too low
  std::size_t samples = 0;
  std::string failure;
};

struct SearchRecord {
  bool kept_default = false;
  std::int64_t searched_n = 0;  // below N if the trials ran on a slice
  std::size_t candidates = 0;
  std::vector<Trial> trials;
};

// The roof that binds a call, and the share of it that the call reaches.
struct Roof {
  bool by_memory = false;
  double share = 0;
  double macs_per_ns = 0;
  double bytes_per_ns = 0;

  [[nodiscard]] std::string text() const;  // such as "73% compute"
};

// Another library's product. If its output was wrong, its time means nothing.
struct Peer {
  std::string name;
  std::string build;
  std::optional<bool> verified;
  std::string failure;
  Measurement timed;
};

struct Result : Job {
  explicit Result(Job job = {}) : Job(std::move(job)) {}

  std::vector<std::string> twins;
  std::string config_name;     // "default" or "sglang" if the config is that
  std::optional<int> threads;  // --threads, which is part of what those two names mean
  Measurement chosen;
  std::optional<Measurement> default_config;
  std::optional<Measurement> sglang;
  std::optional<Measurement> ggml;  // the engine's own kernel, whose config has only its threads
  // Releases 1 and 2 timed our own `rvv` as "sglang" where SGLang has no kernel. Nothing shows it.
  std::optional<Measurement> misnamed_rvv;
  std::optional<bool> verified;
  bool skipped_verification = false;
  std::optional<Verdict> verdict;
  std::optional<Roof> roof;
  std::optional<Peer> peer;
  std::optional<double> pack_ns;
  std::optional<SearchRecord> search;
  std::optional<SweepPoint> point;

  UnknownFields unknown;
  std::string place;  // for errors

  // Adds the verdict, or with none marks it as skipped; the roof; and the ratios of the counters.
  void complete(const std::optional<Verdict>& found, const std::optional<Roofs>& roofs);

  [[nodiscard]] bool failed_verification() const {
    return verified == false && !skipped_verification;
  }
  [[nodiscard]] bool peer_failed() const {
    return peer && peer->verified == false && !skipped_verification;
  }
  [[nodiscard]] double gflops(double ns) const { return 2 * problem.macs() / ns; }
  [[nodiscard]] std::span<const Trial> trials() const {
    return search ? search->trials : std::span<const Trial>();
  }

  // Those that it has of "sglang", "default" and "ggml", by name.
  [[nodiscard]] std::vector<std::pair<std::string_view, const Measurement*>> baselines() const;
};

// Nothing if the roofs were not measured on that many threads.
std::optional<Roof> roof_of(const std::optional<Roofs>& roofs, const Problem& problem, int threads,
                            double ns);

// Each problem's `default` over its fastest result, weighted by their calls. None without results.
std::optional<double> speed_up_over_default(const std::vector<Result>& results);

struct RealCheck {
  double share = 0;  // of the layer's weights that were checked
  std::optional<QuantizationError> error = std::nullopt;
};

// What `verify` found for one config.
struct Check {
  std::string layer;
  Problem problem;
  Config config;
  std::string kernel = {};
  Verdict verdict = {};                          // on real weights, that of the worst piece
  std::optional<RealCheck> real = std::nullopt;  // none if the weights were seeded
};

template <class Io>
void range_field(Io& io, TimeRange& range) {
  io.if_set("range_ns", range);
  if constexpr (Io::kReads) {
    if (!range.empty() && (range.size() != 2 || range[0] == 0 || range[0] > range[1])) {
      throw InputError("{}: must be [low, high], above 0", io.field["range_ns"].place());
    }
  }
}

// For read_as and json_of. result_fields.cpp has each, for RecordReader and RecordWriter.
template <class Io>
void fields(Io& io, Trial& trial);
template <class Io>
void fields(Io& io, Roof& roof);
template <class Io>
void fields(Io& io, Result& result);
template <class Io>
void fields(Io& io, Check& check);

}  // namespace rvvtune
