#include "result/deployment.h"

#include "input/record.h"

namespace rvvtune {
namespace {

// Rounding the activations in another way gives up to 0.06 in a small model, and a wrong product
// about 1.
constexpr double kMostLogitDistance = 0.2;

void swap_if_faster(EngineSide& best, EngineSide& other, Threading EngineSide::* threads,
                    double EngineRun::* time) {
  if (best.*threads != other.*threads && !best.runs.empty() &&
      Deployment::typical(other, time) < Deployment::typical(best, time)) {
    std::swap(best.*threads, other.*threads);
    for (std::size_t round = 0; round < best.runs.size(); ++round) {
      std::swap(best.runs[round].*time, other.runs[round].*time);
    }
  }
}

std::string objection_to(const Deployment& found) {
  if (found.logits_disagree()) {
    return "With the back end, the engine gives other logits";
  }
  if (found.ours.runs.size() < kLeastForInterval) {
    return "There are too few rounds to tell which is faster";
  }
  if (const Interval request = found.speed_up(&EngineRun::request_ns); request.low <= 1) {
    return request.high < 1 ? "The stock engine is faster here"
                            : "Ours is not reliably faster here";
  }
  const bool decode_loses = found.tokens.generated != 0 &&
                            found.speed_up(&EngineRun::decode_ns).median < kLeastDecodeRatio;
  return decode_loses ? "Ours is faster over the whole request, but slower in decode" : "";
}

}  // namespace

double Deployment::typical(const EngineSide& side, const RunFigure& figure) {
  return median(mapped(side.runs, figure));
}

Interval Deployment::speed_up(const RunFigure& time) const {
  return median_interval(paired_ratios(mapped(stock.runs, time), mapped(ours.runs, time)));
}

Interval Deployment::memory_ratio() const {
  return median_interval(paired_ratios(mapped(ours.runs, &EngineRun::resident_bytes),
                                       mapped(stock.runs, &EngineRun::resident_bytes)));
}

bool Deployment::logits_disagree() const { return logit_distance > kMostLogitDistance; }

void Deployment::judge() {
  if (stock_runner_up) {
    swap_if_faster(stock, *stock_runner_up, &EngineSide::prefill, &EngineRun::prefill_ns);
    swap_if_faster(stock, *stock_runner_up, &EngineSide::decode, &EngineRun::decode_ns);
  }
  const std::string objection = objection_to(*this);
  faster = objection.empty();
  verdict = faster ? "Ours is faster, so run uses the back end."
                   : objection + ", so run gives the stock engine.";
}

template <class Io>
static void fields(Io& io, Threading& threading) {
  io.required("threads", threading.threads);
  io("cpu_mask", threading.cpu_mask);
}

template <class Io>
static void fields(Io& io, EngineRun& run) {
  io.required("prefill_ns", run.prefill_ns);
  io.required("decode_ns", run.decode_ns);
  io.required("resident_bytes", run.resident_bytes);
}

template <class Io>
static void fields(Io& io, EngineSide& side) {
  io("prefill", side.prefill);
  io("decode", side.decode);
  io("runs", side.runs);
}

template <class Io>
void fields(Io& io, Deployment& deployment) {
  io("loading", deployment.loading);
  io("prompt_tokens", deployment.tokens.prompt);
  io("generated_tokens", deployment.tokens.generated);
  io("faster", deployment.faster);
  io("verdict", deployment.verdict);
  io("logit_distance", deployment.logit_distance);
  io.derived("ours_over_stock", [&] {
    std::map<std::string, std::map<std::string, double>> ratios;
    const auto add = [&](const char* name, const Interval& ratio) {
      ratios[name] = {{"median", ratio.median}, {"low", ratio.low}, {"high", ratio.high}};
    };
    if (!deployment.ours.runs.empty()) {
      add("request", deployment.speed_up(&EngineRun::request_ns));
      add("memory", deployment.memory_ratio());
      if (deployment.tokens.prompt != 0) {
        add("prefill", deployment.speed_up(&EngineRun::prefill_ns));
      }
      if (deployment.tokens.generated != 0) {
        add("decode", deployment.speed_up(&EngineRun::decode_ns));
      }
    }
    return ratios;
  });
  io("stock", deployment.stock);
  io("ours", deployment.ours);
  io("stock_runner_up", deployment.stock_runner_up);
  if constexpr (Io::kReads) {
    const auto is_whole = [&tokens = deployment.tokens](const EngineRun& run) {
      return (run.prefill_ns > 0) == (tokens.prompt > 0) &&
             (run.decode_ns > 0) == (tokens.generated > 0) && run.request_ns() > 0 &&
             run.resident_bytes > 0;
    };
    const auto pairs_up = [&](const EngineSide& side) {
      return side.runs.size() == deployment.ours.runs.size() &&
             std::ranges::all_of(side.runs, is_whole);
    };
    if (!pairs_up(deployment.ours) || !pairs_up(deployment.stock) ||
        !pairs_up(deployment.stock_runner_up.value_or(deployment.stock))) {
      throw InputError("{}: both sides must have as many runs, each with its times and its memory",
                       io.field.place());
    }
  }
}

template void fields(RecordReader&, Deployment&);
template void fields(RecordWriter&, Deployment&);

}  // namespace rvvtune
