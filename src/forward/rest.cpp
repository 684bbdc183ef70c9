// Estimates attention and all else that an engine runs between the linear layers.
#include "forward/op_costs.h"
#include "forward/pass.h"

namespace rvvtune {
namespace {

// Adds up the time of operations. An in-order core waits for memory, so the two times add up too.
struct OpClock {
  const Roofs& roofs;
  int threads;
  double ns = 0;

  // ggml shares an operation out in whole `pieces`, which are mostly rows, and then has a barrier.
  void run(double times, double pieces, double cycles, double bytes) {
    constexpr double kMacsPerCycle = 8;  // of an X60 in FP32, which relates its cycles to any roof
    const int busy = static_cast<int>(std::min<double>(threads, pieces));
    const double barrier = threads == 1 ? 0 : 2000 + 300 * threads;  // as the usual board assumes
    const double longest = std::ceil(pieces / busy) * cycles / pieces + barrier;
    const double macs_of_one = roofs.macs_per_ns.at(dtype_name(RVVGEMM_FP32)).at(busy) / busy;
    ns += times * (longest * kMacsPerCycle / macs_of_one + bytes / roofs.bytes_per_ns.at(busy));
  }

  void run(double times, double pieces, const ElementCost& cost, double elements) {
    run(times, pieces, cost.cycles * elements, cost.bytes * elements);
  }
};

// One run of the model, in which each sequence has `keys` tokens, and the last `queries` are new.
void run_rest(OpClock& clock, const Model& model, double sequences, double queries, double keys) {
  constexpr double kKeysToShare = 512;  // from here on, threads share out a lone query's keys
  const double rows = sequences * queries;
  for (const Attention& block : attention_of(model)) {
    const double head_size = block.width / block.heads;
    const double window = block.window == 0 ? keys : block.window;
    const double read = std::min(keys, window + queries - 1);
    clock.run(block.runs, rows == 1 && read >= kKeysToShare ? clock.threads : rows * block.heads,
              sequences * block.heads * attention_cycles(head_size, queries, keys, window),
              sequences * read * block.cached * 2);
    clock.run(block.runs, rows * block.heads, kRopeCost, rows * (block.width + block.written / 2));
    clock.run(block.runs, rows, kAngleCost, rows * 2 * head_size);  // for queries and for keys
    clock.run(2 * block.runs, rows, kCacheWriteCost, rows * block.written / 2);
  }
  for (const Layer& layer : model.layers) {
    const auto each_call = [&](const ElementCost& cost, std::int64_t width) {
      clock.run(static_cast<double>(layer.calls_per_token), rows, cost,
                rows * static_cast<double>(width));
    };
    if (layer.bias && !layer.is_head()) {
      each_call(kAddCost, layer.n);
    }
    if (layer.role.ends_with("down")) {
      each_call(kActivationCost, layer.k);
    }
    // These join the residual stream, which is normed before its next use.
    if (layer.role.ends_with("down") || layer.role.ends_with("out_proj") || layer.role == "o") {
      each_call(kAddCost, layer.n);
      each_call(kNormCost, layer.n);
    }
  }
}

}  // namespace

void Pass::add_rest(const Model& model, const std::optional<Roofs>& roofs, int threads,
                    std::int64_t context, std::int64_t generated) {
  // README.md, beside this file, has the reasons for these ends.
  constexpr double kLeast = 0.5;
  constexpr double kMost = 2.5;
  for (Phase& one : phases) {
    if (!roofs || one.partial) {
      continue;
    }
    OpClock clock{*roofs, threads};
    const auto tokens = static_cast<double>(one.tokens);
    if (one.name == "decode") {
      run_rest(clock, model, tokens, 1, static_cast<double>(context));
    } else {
      const std::int64_t before = std::max<std::int64_t>(0, context - prompt_tokens - generated);
      for (std::int64_t done = 0; done < prompt_tokens; done += one.tokens) {
        const std::int64_t rows = std::min(one.tokens, prompt_tokens - done);
        run_rest(clock, model, 1, static_cast<double>(rows),
                 static_cast<double>(before + done + rows));
      }
      clock.ns *= tokens / static_cast<double>(prompt_tokens);
    }
    const auto end = [&](double factor) {  // as a report can hold it
      return std::llround(std::clamp(factor * clock.ns, 1.0, 0x1p53));
    };
    one.rest = {clock.ns, {end(kLeast), end(kMost)}};
  }
}

}  // namespace rvvtune
