#include "forward/timing.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <deque>

#include "machine/memory.h"
#include "machine/statistics.h"
#include "machine/stopwatch.h"
#include "measure/rig.h"
#include "measure/sampling.h"

namespace rvvtune {
namespace {

// The weights and buffers of one kind of layer. Its calls take the weights in turn.
class LoadedLayer {
 public:
  // `op` has the most rows of any phase.
  LoadedLayer(const Operator& op, std::size_t copies)
      : original_(random_weight(op.problem, 0)),
        inputs_(random_inputs(op.problem, 0)),
        y_(output_bytes(op.problem)) {
    const rvvgemm_shape shape = op.problem.shape();
    const auto bytes = static_cast<std::size_t>(packed_bytes(op));
    const Stopwatch watch;
    for (std::size_t copy = 0; copy < copies; ++copy) {
      expect_ok(original_.pack(shape, op.config.layout(), storage_.emplace_back(bytes).span(),
                               weights_.emplace_back()));
    }
    pack_ns_ = watch.ns() * static_cast<double>(op.layer.copies) / static_cast<double>(copies);
    if (!op.layer.tied) {  // a tied one is also the embedding, which stays
      original_ = {};
    }
  }

  [[nodiscard]] double pack_ns() const { return pack_ns_; }

  // The call of one of its operators, which points to `schedule`. It gives `op` its kernel's name.
  rvvgemm_call call_of(Operator& op, const rvvgemm_schedule& schedule) {
    rvvgemm_call call = inputs_.call(op.problem, y_.data());
    call.schedule = &schedule;
    std::array<char, RVVGEMM_NAME_BYTES> name{};
    expect_ok(next_products(op.problem, call).size_workspace(call));
    expect_ok(rvvgemm_kernel_name(&weights_.front(), &call, name.data()));
    op.kernel = name.data();
    return call;
  }

  ProductList next_products(const Problem& problem, const rvvgemm_call& call) {
    return {problem, call.bias, [this] { return weights_[turn_++ % weights_.size()]; }};
  }

 private:
  WeightOperands original_;
  CallOperands inputs_;
  std::vector<std::byte> y_;
  std::deque<Pages> storage_;
  std::vector<rvvgemm_weight> weights_;
  std::size_t turn_ = 0;
  double pack_ns_ = 0;
};

Phase run_phase(const Model& model, Phase phase, const Effort& effort,
                std::deque<LoadedLayer>& layers, std::deque<Rig>& rigs, Team& team) {
  std::vector<std::byte> workspace;
  std::deque<rvvgemm_schedule> schedules;  // for each operator, as are the layers and the rigs
  std::vector<rvvgemm_call> ready;
  for (Operator& op : phase.operators) {
    ready.push_back(layers[ready.size()].call_of(op, schedules.emplace_back(op.config.schedule())));
    workspace.resize(std::max(workspace.size(), ready.back().workspace_bytes));
  }
  for (rvvgemm_call& call : ready) {
    call.workspace = workspace.data();
  }
  phase.calls = calls_in_order(phase, std::ssize(model.blocks));
  std::vector<Phase> runs;
  const auto run_once = [&](std::size_t /*contender*/) {
    Phase& times = runs.emplace_back(phase);
    std::vector<std::vector<double>> samples(ready.size());
    for (std::int64_t block = 0; block < std::ssize(model.blocks); ++block) {
      const auto calls = std::ranges::equal_range(times.calls, block, {}, &Call::block);
      const Stopwatch watch;
      for (Call& call : calls) {
        const Operator& op = phase.operators[call.op];
        const ProductList products = layers[call.op].next_products(op.problem, ready[call.op]);
        team.get_ready(static_cast<Placement>(op.config.placement), 1);
        call.start_ns = times.ns + watch.ns();
        expect_ok(products.multiply(ready[call.op]));
        call.ns = times.ns + watch.ns() - call.start_ns;
        times.operators[call.op].ns += call.ns;
      }
      times.ns += watch.ns();
      for (const Call& call : calls) {
        const Operator& op = phase.operators[call.op];
        samples[call.op].push_back(rigs[call.op].time_call(op.problem, op.config));
      }
    }
    for (std::size_t op = 0; op < samples.size(); ++op) {
      times.operators[op].benchmark_ns =
          static_cast<double>(samples[op].size()) * median(samples[op]);
    }
    return times.ns;
  };
  const Stopwatch clock;
  sample_in_rounds(1, effort, run_once, [&clock] { return clock.seconds(); });
  std::ranges::sort(runs, {}, &Phase::ns);
  return runs[(runs.size() - 1) / 2];
}

}  // namespace

double pass_bytes(const Phase& phase, const std::vector<std::size_t>& copies) {
  double held = 0;
  double largest_original = 0;
  for (std::size_t layer = 0; layer < copies.size(); ++layer) {
    const Operator& op = phase.operators[layer];
    const double activations = op.problem.operand_bytes() - op.problem.weight_bytes();
    held += static_cast<double>(copies[layer]) * packed_bytes(op) +
            3 * activations;  // with a workspace
    largest_original = std::max(largest_original, op.problem.matrix_bytes());
  }
  return held + largest_original;
}

std::vector<std::size_t> weight_copies(const Phase& phase, double room_bytes, double cold_bytes) {
  std::vector<std::size_t> copies;
  double in_blocks = 0;
  for (const Operator& op : phase.operators) {
    copies.push_back(static_cast<std::size_t>(op.weights_read()));
    in_blocks += op.layer.is_head() ? 0 : static_cast<double>(copies.back()) * packed_bytes(op);
  }
  if (pass_bytes(phase, copies) > room_bytes) {
    const double share = std::min(1.0, cold_bytes / in_blocks);
    for (std::size_t& count : copies) {
      count = static_cast<std::size_t>(std::ceil(share * static_cast<double>(count)));
    }
  }
  return copies;
}

std::vector<std::size_t> copies_that_fit(const Machine& machine, const Phase& phase) {
  constexpr double kShareOfMemory = 0.8;
  double benchmarks = 0;
  for (const Operator& op : phase.operators) {
    benchmarks += rig_size_on(machine, op.problem, op.config.block_n).total_bytes();
  }
  const auto copies = weight_copies(phase, kShareOfMemory * available_memory() - benchmarks,
                                    static_cast<double>(cold_bytes(machine.topology)));
  require_memory(pass_bytes(phase, copies) + benchmarks,
                 "the pass, even on a few blocks' weights,");
  return copies;
}

void run_pass(const Machine& machine, const Model& model, const std::vector<Effort>& efforts,
              Team& team, Pass& pass) {
  const std::vector<std::size_t> copies =
      copies_that_fit(machine, std::ranges::max(pass.phases, {}, &Phase::tokens));
  std::vector<Phase>& phases = pass.phases;
  pass.memory_bytes = engine_bytes(phases.front());
  pass.ran = true;
  std::deque<LoadedLayer> layers;
  std::deque<Rig> rigs;
  const std::vector<Operator>& first = phases.front().operators;
  const std::vector<Operator>& last = phases.back().operators;
  for (std::size_t layer = 0; layer < model.layers.size(); ++layer) {
    const Operator& op =
        first[layer].problem.m < last[layer].problem.m ? last[layer] : first[layer];
    pass.pack_ns += layers.emplace_back(op, copies[layer]).pack_ns();
    rigs.emplace_back(rig_size_on(machine, op.problem, op.config.block_n), team);
  }
  if (const std::int64_t calls = first.front().weights_read();
      std::cmp_less(copies.front(), calls)) {
    pass.note = fmt::format(
        "the weights do not fit in memory, so the pass cycles through those of {} of its {} "
        "blocks, which is more than the caches hold; packing is scaled up",
        copies.front(), calls);
  }
  for (std::size_t phase = 0; phase < phases.size(); ++phase) {
    phases[phase] = run_phase(model, phases[phase], efforts[phase], layers, rigs, team);
  }
}

}  // namespace rvvtune
