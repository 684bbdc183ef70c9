// The program that the simulator traces: the library, and a main that runs the probes on stdin.
#include <sys/resource.h>

#include <cstdlib>

#include "driver/steps.h"
#include "driver/weight.h"
#include "emulate/emulator.h"
#include "simulate/guest/probing.h"

namespace rvvtune {
namespace {

void expect_ok(rvvgemm_status status) {
  if (status != RVVGEMM_OK) {
    static_cast<void>(std::fputs(rvvgemm_status_string(status), stderr));
    std::_Exit(EXIT_FAILURE);
  }
}

// The smallest call that has the probe's routines.
rvvgemm::Plan plan_for(const Probe& probe) {
  const auto field = [](std::int64_t value, std::int64_t otherwise) {
    return static_cast<int>(value != 0 ? value : otherwise);
  };
  const rvvgemm::Target target = rvvgemm::this_target();
  const bool whole = probe.kind == Probe::Kind::driver;
  const int lmul = field(probe.lmul, 4);
  rvvgemm::Plan plan{};
  expect_ok(rvvgemm::make_plan(
      target,
      {field(probe.dtype, 0), field(probe.group_size, 0), whole ? probe.columns : 1,
       whole ? probe.size : 1},
      {static_cast<int>(target.lanes(lmul)) / (probe.twin != 0 ? 2 : 1), field(probe.format, 0)},
      whole ? probe.rows : 1, field(probe.x_type, 0),
      {field(probe.method, 0), 1, lmul, rvvgemm::kMaxMb, field(probe.kb, 256),
       field(probe.unroll, 1), whole ? field(probe.prefetch, 0) : 0, 1},
      plan));
  return plan;
}

void probe_routine(const Probe& probe) {
  const rvvgemm::Plan plan = plan_for(probe);
  const rvvgemm::Routines routines =
      rvvgemm::routines_for(plan, static_cast<rvvgemm_type>(probe.y_type), probe.variant != 0);
  const std::size_t size = unsigned_of(probe.size);
  const std::size_t rows = unsigned_of(probe.rows);
  const std::size_t row_bytes = plan.strip_n * sizeof(float);
  // A routine may read a row before its first, where a group has its zero points.
  const std::byte* const weights = Scratch::in() + row_bytes;
  const rvvgemm::GroupScales scales{Scratch::floats(), 0, 0, 0};
  if (probe.kind == Probe::Kind::prepare) {
    const std::size_t cell = plan.kernel->loop.cell_elements(plan.schedule.unroll) * plan.x_bytes;
    const auto* const order =
        probe.option != 0 ? reinterpret_cast<const std::int32_t*>(Scratch::in()) : nullptr;
    probe_runs(
        routines.prepare,
        {Scratch::in(), order, size, Scratch::out(), cell, rows * cell, unsigned_of(probe.kb), 0,
         plan.group_k, reinterpret_cast<float*>(Scratch::part(2)), rows * plan.x_scale_floats,
         static_cast<rvvgemm::RowScale>(probe.row_scale), plan.kernel->loop.x_sums});
  } else if (probe.kind == Probe::Kind::unpack || probe.kind == Probe::Kind::copy) {
    probe_runs(probe.kind == Probe::Kind::copy ? routines.copy : routines.unpack,
               {Scratch::in(), row_bytes, rows, size, Scratch::out(), row_bytes});
  } else if (probe.kind == Probe::Kind::stage) {
    probe_runs(routines.stage, {weights, row_bytes, size, plan.strip_n, plan.group_k, 0, scales,
                                Scratch::out(), plan.strip_n});
  } else if (probe.kind == Probe::Kind::finish) {
    probe_runs(routines.finish, {Scratch::in(), row_bytes, size, unsigned_of(probe.columns),
                                 probe.option != 0 ? Scratch::floats() : nullptr, Scratch::floats(),
                                 Scratch::floats(), Scratch::out(), row_bytes});
  } else {
    const rvvgemm::Prefetch lines{Scratch::in(),
                                  Scratch::in() + (probe.prefetch != 0 ? Scratch::kPartBytes : 0),
                                  unsigned_of(probe.prefetch)};
    probe_runs(
        routines.tiles.at(rows - 1),
        {Scratch::in(), 0, weights, row_bytes, probe.twin != 0 ? row_bytes : 0, probe.option != 0,
         size, probe.variant != 0 ? unsigned_of(probe.columns) : plan.strip_n, Scratch::in(), 0,
         Scratch::out(), row_bytes, lines, plan.group_k, 0, scales, Scratch::floats(),
         probe.option != 0});
  }
}

void probe_driver(const Probe& probe) {
  const rvvgemm::Plan plan = plan_for(probe);
  using Call = std::pair<rvvgemm_weight, rvvgemm_call>;
  const Call call{rvvgemm::make_weight(plan.shape, plan.layout, Scratch::in(),
                                       plan.format->has_scales ? Scratch::floats() : nullptr),
                  {probe.rows, probe.columns, probe.size, Scratch::in(), plan.x_type, probe.size,
                   Scratch::floats(), Scratch::out(), static_cast<rvvgemm_type>(probe.y_type),
                   probe.columns, nullptr, &plan.schedule, Scratch::part(3), Scratch::kPartBytes}};
  probe_runs<Call>(
      [](const Call& given) { expect_ok(rvvgemm_linear(&given.first, &given.second)); }, call);
}

void probe_pack(const Probe& probe) {
  probe_runs<Probe>(
      [](const Probe& given) {
        const auto dtype = static_cast<rvvgemm_dtype>(given.dtype);
        const rvvgemm_shape shape{dtype, static_cast<std::int32_t>(given.group_size), given.columns,
                                  given.size};
        const rvvgemm_layout layout{static_cast<std::int32_t>(given.columns),
                                    static_cast<rvvgemm_format>(given.format)};
        const rvvgemm_source source{
            Scratch::in(), rvvgemm::format_of(dtype).stored,
            rvvgemm::format_of(dtype).row_elements(given.size),
            rvvgemm::format_of(dtype).has_scales ? Scratch::floats() : nullptr, nullptr};
        const auto* const zero_points = reinterpret_cast<const std::uint8_t*>(
            rvvgemm::format_of(dtype).has_zero_points ? Scratch::in() : nullptr);
        rvvgemm_weight weight{};
        expect_ok(rvvgemm_pack_with_zero_points(&shape, &layout, &source, zero_points,
                                                Scratch::out(), Scratch::kPartBytes, &weight));
      },
      probe);
}

}  // namespace
}  // namespace rvvtune

int main() {
  using namespace rvvtune;
  expect_ok(rvvgemm::this_target().rvv() ? RVVGEMM_OK : RVVGEMM_ERROR_METHOD);
  // A user's tile might never end on zeros, and QEMU's log is in memory.
  constexpr rlimit kMostLogBytes{rlim_t{1} << 30, rlim_t{1} << 30};
  setrlimit(RLIMIT_FSIZE, &kMostLogBytes);
  start_emulating();
  for_each_probe([](const Probe& probe) {
    rvvgemm::Chip chip = rvvgemm::emulated_chip();
    chip.classes[0].workers = unsigned_of(probe.variant);
    rvvgemm::assume_chip(chip);
    if (probe.kind == Probe::Kind::driver) {
      probe_driver(probe);
    } else if (probe.kind == Probe::Kind::pack) {
      probe_pack(probe);
    } else {
      probe_routine(probe);
    }
  });
}
