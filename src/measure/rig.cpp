#include "measure/rig.h"

#include <omp.h>

#include "cpu/rounding.h"
#include "driver/weight.h"
#include "formats/geometry.h"
#include "machine/probes.h"
#include "machine/roofs.h"
#include "machine/stopwatch.h"
#include "measure/verifier.h"

namespace rvvtune {
namespace {

void count_stages(std::span<const rvvgemm_weight> weights, const rvvgemm_call& call,
                  Counters& counters) {
  rvvgemm_status worst = RVVGEMM_OK;
  for (const rvvgemm_stage stage : {RVVGEMM_STAGE_PREPARE, RVVGEMM_STAGE_MULTIPLY}) {
#pragma omp parallel default(none) shared(weights, call, counters, stage) reduction(min : worst)
    {
      const int thread = omp_get_thread_num();
      const int team = omp_get_num_threads();
      counters.start(static_cast<std::size_t>(thread));
      for (const rvvgemm_weight& weight : weights) {
        for (int worker = thread; worker < call.schedule->threads; worker += team) {
          worst = std::min(worst, rvvgemm_linear_worker(&weight, &call, stage, worker));
        }
      }
      counters.stop(static_cast<std::size_t>(thread));
    }
  }
  expect_ok(worst);
}

}  // namespace

RigSize::RigSize(const Problem& largest, int block_n, std::size_t rotation_bytes)
    : problem(largest), rotation(rotation_bytes) {
  // A layout's padding is less than one panel, and SGLang's format has the most extra bytes.
  const rvvgemm::Geometry roomiest =
      rvvgemm::geometry_of(problem.with_n(problem.n + block_n).shape(), {8, RVVGEMM_FORMAT_SGLANG});
  data_bytes = roomiest.data_bytes;
  scales_bytes = roomiest.scales * sizeof(float);
  // Scales come again when their weights do.
  scales_rotation =
      static_cast<std::size_t>(static_cast<double>(rotation) * static_cast<double>(scales_bytes) /
                               static_cast<double>(data_bytes));
  // Five sets never fall in step with rounds of two, three or four configs.
  constexpr double kMostBytes = 16e6;
  operand_sets = problem.operand_bytes() - problem.weight_bytes() < kMostBytes ? 5 : 1;
}

double RigSize::total_bytes() const {
  const double workspace = static_cast<double>(problem.m) * static_cast<double>(problem.k) * 8;
  return static_cast<double>(Ring::bytes_for(data_bytes, rotation)) +
         static_cast<double>(Ring::bytes_for(scales_bytes, scales_rotation)) +
         operand_sets * (problem.operand_bytes() - problem.weight_bytes() + workspace);
}

// QEMU has no caches to go cold in.
RigSize rig_size_on(const Machine& machine, const Problem& problem, int block_n) {
  return {problem, block_n, problem.cold && !machine.emulated ? cold_bytes(machine.topology) : 0};
}

Rig::Rig(const RigSize& size, Team& team)
    : team_(team),
      data_(size.data_bytes, size.rotation, size.problem.format().stored, Role::weight),
      scales_(size.scales_bytes, size.scales_rotation, RVVGEMM_TYPE_FP32, Role::scale),
      permutation_(random_permutation(size.problem.act_order ? size.problem.k : 0, 0)) {
  Problem with_bias = size.problem;
  with_bias.bias = true;
  buffers_.resize(static_cast<std::size_t>(size.operand_sets));
  for (Buffers& buffers : buffers_) {
    buffers.inputs = random_inputs(with_bias, 0);
    buffers.y.resize(output_bytes(size.problem));
  }
}

// In a forward pass the layer before has just written X.
void Rig::warm(const Buffers& buffers, const Problem& problem) {
  const auto bytes =
      static_cast<std::size_t>(problem.m * problem.k) * rvvgemm::type_info(problem.x_type).bytes;
  for (std::size_t offset = 0; offset < bytes; offset += rvvgemm::kCacheLine) {
    [[maybe_unused]] const volatile std::byte read = buffers.inputs.x[offset];
  }
}

rvvgemm_weight Rig::next_weight(const Problem& problem, const Config& config) {
  const rvvgemm::Geometry geometry = rvvgemm::geometry_of(problem.shape(), config.layout());
  const std::size_t scales_bytes = geometry.scales * sizeof(float);
  return rvvgemm::make_weight(
      problem.shape(), config.layout(), data_.take(geometry.data_bytes),
      scales_bytes == 0 ? nullptr : reinterpret_cast<const float*>(scales_.take(scales_bytes)),
      problem.act_order ? permutation_.data() : nullptr);
}

rvvgemm_call Rig::next_call(const Problem& problem, const rvvgemm_weight& weight,
                            const rvvgemm_schedule& schedule) {
  Buffers& buffers = next_buffers();
  rvvgemm_call call = buffers.inputs.call(problem, buffers.y.data());
  call.bias = problem.bias ? call.bias : nullptr;
  call.schedule = &schedule;
  expect_ok(rvvgemm_workspace_size(&weight, &call, &call.workspace_bytes));
  buffers.workspace.resize(std::max(buffers.workspace.size(), call.workspace_bytes));
  call.workspace = buffers.workspace.data();
  warm(buffers, problem);
  return call;
}

double Rig::time_call(const Problem& problem, const Config& config, Counters* counters) {
  const rvvgemm_weight weight = next_weight(problem, config);
  const rvvgemm_schedule schedule = config.schedule();
  const rvvgemm_call call = next_call(problem, weight, schedule);
  team_.get_ready(static_cast<Placement>(config.placement), config.threads);
  if (counters != nullptr) {
    counters->start(0);
  }
  const Stopwatch watch;
  const rvvgemm_status status = rvvgemm_linear(&weight, &call);
  const double ns = watch.ns();
  if (counters != nullptr) {
    counters->stop(0);
  }
  expect_ok(status);
  return std::max(ns, 1.0);
}

void Rig::count_calls(const Problem& problem, const Config& config, std::size_t calls,
                      Counters& counters) {
  std::vector<rvvgemm_weight> weights(calls);
  std::ranges::generate(weights, [&] { return next_weight(problem, config); });
  const rvvgemm_schedule schedule = config.schedule();
  const rvvgemm_call call = next_call(problem, weights.front(), schedule);
  team_.get_ready(static_cast<Placement>(config.placement), config.threads);
  if (config.threads == 1) {
    counters.start(0);
    for (const rvvgemm_weight& weight : weights) {
      expect_ok(rvvgemm_linear(&weight, &call));
    }
    counters.stop(0);
    return;
  }
  // Workers that share work use up what PREPARE has set, so each of their calls needs its own.
  const std::size_t batch =
      plan_of(rvvgemm::this_target(), problem, config).shares_work() ? 1 : calls;
  for (std::size_t first = 0; first < calls; first += batch) {
    count_stages(std::span(weights).subspan(first, batch), call, counters);
  }
}

double Rig::time_foreign(const Problem& problem, int threads, const Foreign& run) {
  const std::byte* const weights = data_.take(static_cast<std::size_t>(problem.weight_bytes()));
  Buffers& buffers = next_buffers();
  rvvgemm_call call = buffers.inputs.call(problem, buffers.y.data());
  call.bias = problem.bias ? call.bias : nullptr;
  warm(buffers, problem);
  team_.get_ready(Placement::compact, threads);
  const Stopwatch watch;
  run(call, weights);
  return std::max(watch.ns(), 1.0);
}

Yardstick Rig::read_yardstick(const Target& target, const Problem& problem, const Config& config) {
  constexpr std::size_t kMostBytes = std::size_t{4} << 20;
  const std::size_t bytes =
      std::min(kMostBytes, rvvgemm::geometry_of(problem.shape(), config.layout()).data_bytes);
  const Crew crew{target, team_, static_cast<Placement>(config.placement), config.threads};
  return {config.threads, core_rate(crew, problem.dtype),
          read_rate(crew, {data_.take(bytes), bytes}, 1), fork_ns(crew)};
}

}  // namespace rvvtune
