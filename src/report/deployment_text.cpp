#include "report/summary.h"
#include "result/races.h"

namespace rvvtune {
namespace {

std::string threading_text(const Threading& threading) {
  return fmt::format("{}{}", threading.threads,
                     threading.cpu_mask.empty() ? "" : " pinned to 0x" + threading.cpu_mask);
}

TextTable race_table(const Deployment& found) {
  TextTable table({"", ">stock", ">ours", ">ours over stock", "95% interval"});
  const auto add = [&](const char* name, const Interval& ratio, const auto& cell) {
    table.add({name, cell(found.stock), cell(found.ours), fmt::format("{:.2f}", ratio.median),
               found.ours.runs.size() < kLeastForInterval
                   ? "too few rounds"
                   : fmt::format("{:.2f} to {:.2f}", ratio.low, ratio.high)});
  };
  const auto add_rate = [&](const char* name, std::int64_t tokens, const RunFigure& time) {
    if (tokens != 0) {
      add(name, found.speed_up(time), [&](const EngineSide& side) {
        const double rate = static_cast<double>(tokens) * 1e9 / Deployment::typical(side, time);
        return fmt::format("{:.{}f}", rate, rate < 10 ? 2 : 1);
      });
    }
  };
  const auto& [prompt, generated] = found.tokens;
  add_rate("prefill, tokens/s", prompt, &EngineRun::prefill_ns);
  add_rate("decode, tokens/s", generated, &EngineRun::decode_ns);
  add_rate("whole request, tokens/s", prompt + generated, &EngineRun::request_ns);
  add("resident memory", found.memory_ratio(), [](const EngineSide& side) {
    return bytes_text(Deployment::typical(side, &EngineRun::resident_bytes));
  });
  const auto threads = [](const EngineSide& side) {
    return threading_text(side.prefill) +
           (side.decode == side.prefill ? "" : " / " + threading_text(side.decode));
  };
  const bool differ =
      found.stock.prefill != found.stock.decode || found.ours.prefill != found.ours.decode;
  table.add({differ ? "threads, prefill / decode" : "threads", threads(found.stock),
             threads(found.ours), "", ""});
  return table;
}

}  // namespace

std::string races_text(const Report& report) {
  const std::vector<WeightRace> races =
      report.command == "bench" ? std::vector<WeightRace>() : races_of(report.results);
  std::vector<std::string> left;
  for (const auto& [any, leave_to_engine] : races) {
    if (leave_to_engine) {
      std::vector<std::string> layers{any->layer};
      layers.insert(layers.end(), any->twins.begin(), any->twins.end());
      left.push_back(
          fmt::format("{} in {}", joined(layers, " and "), dtype_name(any->problem.dtype)));
    }
  }
  if (races.empty()) {
    return "";
  }
  return fmt::format(
      "The tuning gives our kernels {} of the {} kinds of weight{}.", races.size() - left.size(),
      races.size(),
      left.empty() ? "" : fmt::format(", and leaves to ggml: {}", joined(left, "; ")));
}

void add_deployment(Document& document, const Report& report) {
  const Deployment& found = *report.deployment;
  if (!found.ours.runs.empty()) {
    document.add(fmt::format(
        "{} in llama.cpp with ggml {}, for a prompt of {} tokens and {} generated ones. These are "
        "medians of {} rounds, in which the two took turns.",
        report.model, report.ggml, found.tokens.prompt, found.tokens.generated,
        found.ours.runs.size()));
    document.add(race_table(found));
  }
  document.add(races_text(report));
  if (found.logit_distance) {
    document.add(
        fmt::format("The logits differ from the stock engine's by {:.1f}% of their spread.",
                    100 * *found.logit_distance));
  }
  document.add(found.verdict);
  document.add(report.notes, "note: ");
  for (const Result& result : report.results) {
    document.add(result.failed_verification() ? name_of(result) + " FAILED verification." : "");
  }
  document.add(report.warnings, "warning: ");
}

}  // namespace rvvtune
