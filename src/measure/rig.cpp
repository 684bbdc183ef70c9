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

void count_stages(std::span<const ProductList> lists, const rvvgemm_call& call,
                  Counters& counters) {
  rvvgemm_status worst = RVVGEMM_OK;
  for (const rvvgemm_stage stage : {RVVGEMM_STAGE_PREPARE, RVVGEMM_STAGE_MULTIPLY}) {
#pragma omp parallel default(none) shared(lists, call, counters, stage) reduction(min : worst)
    {
      const int thread = omp_get_thread_num();
      const int team = omp_get_num_threads();
      counters.start(static_cast<std::size_t>(thread));
      for (const ProductList& list : lists) {
        const rvvgemm_products products = list.list();
        for (int worker = thread; worker < call.schedule->threads; worker += team) {
          worst = std::min(worst, rvvgemm_multiply_worker(&products, &call, stage, worker));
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
  const double workspace = static_cast<double>(problem.x_rows() * problem.k) * 8;
  return static_cast<double>(Ring::bytes_for(data_bytes, rotation)) +
         static_cast<double>(Ring::bytes_for(scales_bytes, scales_rotation)) +
         operand_sets * (problem.operand_bytes() - problem.weight_bytes() + workspace);
}

// QEMU has no caches to go cold in. Warm experts still have a weight each, as far as caches tell.
RigSize rig_size_on(const Machine& machine, const Problem& problem, int block_n) {
  const std::size_t cold = machine.emulated ? 0 : cold_bytes(machine.topology);
  const auto warm = static_cast<std::size_t>(problem.products() > 1 ? problem.weight_bytes() : 0);
  return {problem, block_n, problem.cold ? cold : std::min(cold, warm)};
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
  const auto bytes = static_cast<std::size_t>(problem.x_rows() * problem.k) *
                     rvvgemm::type_info(problem.x_type).bytes;
  for (std::size_t offset = 0; offset < bytes; offset += rvvgemm::kCacheLine) {
    [[maybe_unused]] const volatile std::byte read = buffers.inputs.x[offset];
  }
}

ProductList Rig::next_products(const Problem& problem, const Config& config) {
  const rvvgemm::Geometry geometry = rvvgemm::geometry_of(problem.shape(), config.layout());
  const std::size_t scales_bytes = geometry.scales * sizeof(float);
  const auto next_weight = [&] {
    return rvvgemm::make_weight(
        problem.shape(), config.layout(), data_.take(geometry.data_bytes),
        scales_bytes == 0 ? nullptr : reinterpret_cast<const float*>(scales_.take(scales_bytes)),
        problem.act_order ? permutation_.data() : nullptr);
  };
  return {problem, problem.bias ? buffers_.front().inputs.bias.data() : nullptr, next_weight};
}

rvvgemm_call Rig::next_call(const Problem& problem, const ProductList& products,
                            const rvvgemm_schedule& schedule) {
  Buffers& buffers = next_buffers();
  rvvgemm_call call = buffers.inputs.call(problem, buffers.y.data());
  call.bias = problem.bias ? call.bias : nullptr;
  call.schedule = &schedule;
  expect_ok(products.size_workspace(call));
  buffers.workspace.resize(std::max(buffers.workspace.size(), call.workspace_bytes));
  call.workspace = buffers.workspace.data();
  warm(buffers, problem);
  return call;
}

double Rig::time_call(const Problem& problem, const Config& config, Counters* counters) {
  const ProductList products = next_products(problem, config);
  const rvvgemm_schedule schedule = config.schedule();
  const rvvgemm_call call = next_call(problem, products, schedule);
  team_.get_ready(static_cast<Placement>(config.placement), config.threads);
  if (counters != nullptr) {
    counters->start(0);
  }
  const Stopwatch watch;
  const rvvgemm_status status = products.multiply(call);
  const double ns = watch.ns();
  if (counters != nullptr) {
    counters->stop(0);
  }
  expect_ok(status);
  return std::max(ns, 1.0);
}

void Rig::count_calls(const Problem& problem, const Config& config, std::size_t calls,
                      Counters& counters) {
  std::vector<ProductList> lists;
  std::generate_n(std::back_inserter(lists), calls, [&] { return next_products(problem, config); });
  const rvvgemm_schedule schedule = config.schedule();
  const rvvgemm_call call = next_call(problem, lists.front(), schedule);
  team_.get_ready(static_cast<Placement>(config.placement), config.threads);
  if (config.threads == 1) {
    counters.start(0);
    for (const ProductList& products : lists) {
      expect_ok(products.multiply(call));
    }
    counters.stop(0);
    return;
  }
  // Workers that share work use up what PREPARE has set, so each of their calls needs its own.
  const std::size_t batch =
      plan_of(rvvgemm::this_target(), problem, config).shares_work() ? 1 : calls;
  for (std::size_t first = 0; first < calls; first += batch) {
    count_stages(std::span(lists).subspan(first, batch), call, counters);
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
