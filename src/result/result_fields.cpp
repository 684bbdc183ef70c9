// The JSON of a result, which docs/report.schema.json describes.
#include <cmath>

#include "input/record.h"
#include "result/result.h"

namespace rvvtune {

template <class Io>
static void fields(Io& io, Yardstick& yardstick) {
  io.required("threads", yardstick.threads);
  io.required("core_rate", yardstick.core_rate);
  std::optional<double> read =
      yardstick.read_gbs > 0 ? std::optional(yardstick.read_gbs) : std::nullopt;
  io("read_gbs", read);
  io.required("fork_ns", yardstick.fork_ns);
  if (Io::kReads || yardstick.waited > 0) {
    io("waited", yardstick.waited);
  }
  if constexpr (Io::kReads) {
    yardstick.read_gbs = read.value_or(0);
  }
}

// An error that is infinite is written as null.
template <class Io>
static void fields(Io& io, Verdict& verdict) {
  if constexpr (Io::kReads) {
    verdict.comparison = {HUGE_VAL, HUGE_VAL, ""};
  }
  io("checked", verdict.checked);
  io("max_error", verdict.comparison.max_error);
  io("max_error_in_tolerances", verdict.comparison.max_error_in_tolerances);
  io.if_set("quantization_loss", verdict.quantization_loss);
  io.if_set("failure", verdict.comparison.first_failure);
}

template <class Io>
static void fields(Io& io, ModelledLines& lines) {
  io("accesses", lines.accesses);
  io("misses", lines.misses);
  io("prefetched", lines.prefetched);
  io("written", lines.written);
}

template <class Io>
static void fields(Io& io, LoopStep& step) {
  io("instruction", step.instruction);
  io("cycle", step.cycle);
  io("waited", step.waited);
  io.if_set("for", step.cause);
  io("board_cycles", step.board_cycles);
}

template <class Io>
static void fields(Io& io, Explanation& explanation) {
  io("cycles_by_routine", explanation.cycles_by_routine);
  io("stalls_by_routine", explanation.stalls_by_routine);
  io("cycles_by_cause", explanation.cycles_by_cause);
  io("traffic", explanation.traffic);
  std::optional<bool> present = true;
  io.object("tile", present, [&](Io& tile, bool) {
    tile("rows", explanation.rows);
    tile("columns", explanation.columns);
    tile("cycles_a_k_step", explanation.cycles_a_k_step);
    tile.derived("mac_per_cycle", [&] {
      return static_cast<double>(explanation.rows * explanation.columns) /
             explanation.cycles_a_k_step;
    });
    tile("board_cycles_a_k_step", explanation.board_cycles_a_k_step);
    tile("late_loads_a_k_step", explanation.late_loads_a_k_step);
    tile("cycles_a_call", explanation.cycles_a_call);
    tile("spills_a_k_step", explanation.spills_a_k_step);
    tile("mix_a_k_step", explanation.mix_a_k_step);
    tile.if_set("loop", explanation.loop);
  });
}

namespace {

std::vector<double> read_samples(const Field& timed) {
  const Field field = timed["samples_ns"];
  const auto samples = read_as<std::vector<double>>(field);
  if (samples.empty()) {
    throw InputError("{}: there are no samples", field.place());
  }
  for (const double ns : samples) {
    if (ns < 1e-3 || ns > 1e18) {
      throw InputError("{}: {} ns is no time that a call can take", field.place(), ns);
    }
  }
  return samples;
}

Json samples_json(const std::vector<double>& samples) {
  const std::vector<std::int64_t> whole(samples.begin(), samples.end());
  return {{"samples_ns", std::ranges::equal(whole, samples) ? Json(whole) : Json(samples)}};
}

template <class Io>
void scatter_field(Io& io, std::vector<double>& ends) {
  io.if_set("scatter", ends);
  if constexpr (Io::kReads) {
    if (!ends.empty() && (ends.size() != 2 || ends[0] <= 0 || ends[0] > 1 || ends[1] < 1)) {
      throw InputError("{}: must be [low, high], two factors around 1",
                       io.field["scatter"].place());
    }
  }
}

template <class Io>
void timed_fields(Io& io, Measurement& timed, const Problem& problem) {
  io("kernel", timed.kernel);
  io("config", timed.config);
  io.derived("median_ns", [&] { return timed.median_ns(); });
  io.derived("interval_ns", [&] {
    const Interval time = median_interval(timed.samples_ns);
    return std::vector{time.low, time.high};
  });
  io.derived("gflops", [&] { return 2 * problem.macs() / timed.median_ns(); });
  io.derived("gbs", [&] { return problem.operand_bytes() / timed.median_ns(); });
  io.if_set("yardstick", timed.yardstick);
  inline_fields(io, "compute_ns", timed.modelled, [&](Modelled& modelled) {
    range_field(io, modelled.range_ns);
    scatter_field(io, modelled.scatter);
    io.if_set("varied_ns", modelled.varied_ns);
    if (Io::kReads || modelled.cut_short) {
      io("cut_short", modelled.cut_short);
    }
    io("compute_ns", modelled.compute_ns);
    io("memory_ns", modelled.memory_ns);
    io("threads_ns", modelled.threads_ns);
    io("compute_cycles", modelled.compute_cycles);
    io("memory_cycles", modelled.memory_cycles);
    io("instructions", modelled.instructions);
    io("vector_instructions", modelled.vector_instructions);
    io.if_set("explain", modelled.explanation);
  });
  io.by(timed.samples_ns, read_samples, samples_json);
}

std::vector<Count> read_counters(const Field& result) {
  std::vector<Count> counts;
  const auto values = result.find("counters");
  const Json empty = Json::object();
  const Field none(empty, "");
  const auto reasons = result.find("counters_unavailable");
  const auto notes = result.find("counter_notes");
  for (const std::string& name : values ? values->keys() : std::vector<std::string>()) {
    Count& count = counts.emplace_back(Count{name, std::nullopt, ""});
    RecordReader{result["counters"]}(name, count.value);
    RecordReader{reasons.value_or(none)}(name, count.reason);
    RecordReader{notes.value_or(none)}(name, count.note);
  }
  return counts;
}

Json counters_json(const std::vector<Count>& counts) {
  Json json = {{"counters", Json::object()}, {"counters_unavailable", Json::object()}};
  for (const Count& count : counts) {
    json["counters"][count.name] = json_of(count.value);
    if (!count.value) {
      json["counters_unavailable"][count.name] = count.reason;
    } else if (!count.note.empty()) {
      json["counter_notes"][count.name] = count.note;
    }
  }
  return json;
}

}  // namespace

template <class Io>
void fields(Io& io, Trial& trial) {
  io.required("config", trial.config);
  io.word("status", trial.status, kTrialStatusNames);
  io("cost_ns", trial.cost_ns);
  io("samples", trial.samples);
  io.if_set("failure", trial.failure);
  io.derived("cost_ns", [&] {
    return trial.status == TrialStatus::crashed ? std::nullopt : std::optional(trial.cost_ns);
  });
}

template <class Io>
void fields(Io& io, Roof& roof) {
  io.word("bound_by", roof.by_memory, {"compute", "memory"});
  io("share", roof.share);
  io("peak_gmacs", roof.macs_per_ns);
  io("read_gbs", roof.bytes_per_ns);
}

template <class Io>
void fields(Io& io, Result& result) {
  if constexpr (Io::kReads) {
    result.place = io.field.place();
    result.skipped_verification =
        io.field.json().contains("verification") && !io.field.find("verification");
  }
  const auto timed = [&result](Io& inner, Measurement& one) {
    timed_fields(inner, one, result.problem);
  };
  const auto timed_peer = [&timed](Io& inner, Measurement& one) {
    timed(inner, one);
    inner.derived("config",
                  [&] { return std::map<std::string, int>{{"threads", one.config.threads}}; });
  };
  io("layer", result.layer);
  io("phase", result.phase);
  fields(io, result.problem);
  io.if_set("same_shape_as", result.twins);
  io.if_set("point", result.point);
  io("calls", result.calls);
  io("config_name", result.config_name);
  io("threads", result.threads);
  io("verified", result.verified);
  io("verification", result.verdict);
  io("timed_n", result.chosen.timed_n);
  timed(io, result.chosen);
  io.by(result.chosen.counters, read_counters, counters_json);
  io("roof", result.roof);
  std::optional<bool> present = true;
  io.object("baselines", present, [&](Io& baselines, bool) {
    baselines.object("default", result.default_config, timed);
    baselines.object(
        "sglang", result.problem.has_sglang_kernel() ? result.sglang : result.misnamed_rvv, timed);
    baselines.object("ggml", result.ggml, timed_peer);
  });
  if (Io::kReads && result.config_name == "sglang" && !result.problem.has_sglang_kernel()) {
    result.config_name = "rvv";
  }
  io.if_set("pack_ns", result.pack_ns);
  io.object("peer", result.peer, [&](Io& inner, Peer& peer) {
    inner("name", peer.name);
    inner("build", peer.build);
    inner("threads", peer.timed.config.threads);
    inner("verified", peer.verified);
    inner.if_set("failure", peer.failure);
    timed_peer(inner, peer.timed);
  });
  inline_fields(io, "trials", result.search, [&](SearchRecord& search) {
    io("kept_default", search.kept_default);
    io("searched_n", search.searched_n);
    io("candidates", search.candidates);
    io("trials", search.trials);
  });
}

template <class Io>
void fields(Io& io, Check& check) {
  io("layer", check.layer);
  fields(io, check.problem);
  io("kernel", check.kernel);
  io("config", check.config);
  io.derived("verified", [&] { return check.verdict.passed(); });
  fields(io, check.verdict);
  io.object("real_weights", check.real, [](auto& inner, RealCheck& real) {
    inner("share", real.share);
    inner.object("error", real.error, [](auto& of, QuantizationError& error) {
      of("weights", error.of_weights);
      of("weights_and_activations", error.of_results);
    });
  });
}

template void fields(RecordReader&, Trial&);
template void fields(RecordWriter&, Trial&);
template void fields(RecordReader&, Roof&);
template void fields(RecordWriter&, Roof&);
template void fields(RecordReader&, Result&);
template void fields(RecordWriter&, Result&);
template void fields(RecordReader&, Check&);
template void fields(RecordWriter&, Check&);

}  // namespace rvvtune
