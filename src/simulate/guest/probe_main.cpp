// The program that the simulator traces: the library, and a main that makes the call of a Probe.
#include <charconv>
#include <cstdio>
#include <cstdlib>

#include "driver/weight.h"
#include "driver/workers.h"
#include "formats/geometry.h"
#include "simulate/guest/asking.h"
#include "simulate/probe.h"

namespace rvvtune {
namespace {

using namespace rvvgemm;

void expect(bool holds, const char* otherwise) {
  if (!holds) {
    static_cast<void>(std::fputs(otherwise, stderr));
    std::_Exit(EXIT_FAILURE);
  }
}

void expect_ok(Status status) { expect(status == RVVGEMM_OK, rvvgemm_status_string(status)); }

// The library's steps, in pieces that the simulator may leave out once it knows their kind: a row
// tile to prepare, or a span of K in a panel.
class StepsInPieces {
 public:
  StepsInPieces(const Plan& plan, const Routines& routines, const Product* products,
                const rvvgemm_call& call, std::size_t worker)
      : plan_(plan), routines_(routines), steps_(plan, routines, products, call, worker) {}

  void prepare(const RowBlock& rows, const RowTile& tile) const {
    if (ask(Service::piece, tile.rows) != 0) {
      steps_.prepare(rows, tile);
    }
  }
  void unpack(const Block& /*block*/) const {}  // it waits for the first strip, which has the rows
  void tiles(const RowBlock& rows, const Block& block, const Strip& strip) {
    if (strip.index == 0 && std::exchange(starts_span_, block.k0 + block.k == block.stream_end)) {
      runs_ = ask(Service::piece, kind_of(rows, block)) != 0;
    }
    if (runs_) {
      if (strip.index == 0 && plan_.stages_blocks()) {
        steps_.unpack(block);
      }
      steps_.tiles(rows, block, strip);
    }
  }
  void finish(const RowBlock& rows, const Block& block, const Strip& strip) const {
    if (runs_) {
      steps_.finish(rows, block, strip);
    }
  }

 private:
  std::uint64_t kind_of(const RowBlock& rows, const Block& block) {
    std::uint64_t kind = address_of(routines_.tiles[0]) * (kMaxMb + 1) + rows.rows;
    for (const bool fact :
         {std::exchange(m0_, rows.m0) != rows.m0, block.slot == 0, block.k0 == 0,
          block.stream_end == plan_.k, (block.panel + 1) * plan_.panel_n > plan_.n}) {
      kind = 2 * kind + (fact ? 1 : 0);
    }
    return kind;
  }

  const Plan& plan_;
  const Routines& routines_;
  Steps steps_;
  std::size_t m0_ = SIZE_MAX;
  bool starts_span_ = true;
  bool runs_ = true;
};

void name_routines(const Routines& routines) {
  const auto name = [](auto* function, Routine part) {
    ask(Service::name_routine, address_of(function), part);
  };
  name(routines.prepare, kPrepare);
  name(routines.copy, kPrepare);
  name(routines.unpack, kUnpack);
  name(routines.stage, kUnpack);
  name(routines.finish, kFinish);
  for (auto* const tile : routines.tiles) {
    name(tile, kTiles);
  }
}

// Act-order scatters the values of k, as steps of a large prime do.
const std::int32_t* scattered_order(std::size_t k) {
  constexpr std::size_t kPrime = 2'654'435'761;
  auto* const order = zeros<std::int32_t>(k);
  for (std::size_t i = 0; i < k; ++i) {
    order[i] = static_cast<std::int32_t>(i * kPrime % k);
  }
  return order;
}

void multiply(const Probe& probe) {
  Plan plan{};
  expect_ok(make_plan(probe.target, probe.shape, probe.layout, probe.m, probe.x_type,
                      probe.schedule, plan));
  name_routines(routines_for(plan, probe.y_type));
  name_routines(routines_for(plan, probe.y_type, plan.kernel->has_variant()));
  const Geometry geometry = geometry_of(plan.shape, plan.layout);
  const Weight weight =
      make_weight(plan.shape, plan.layout, zeros<const std::byte>(geometry.data_bytes),
                  plan.format->has_scales ? zeros<const float>(geometry.scales) : nullptr,
                  probe.act_order ? scattered_order(plan.k) : nullptr);
  const std::size_t x_bytes = plan.m * plan.k * type_info(plan.x_type).bytes;
  const rvvgemm_call call{.m = probe.m,
                          .n = plan.shape.n,
                          .k = plan.shape.k,
                          .x = zeros<const std::byte>(x_bytes),
                          .x_type = plan.x_type,
                          .x_stride = plan.shape.k,
                          .x_scales = zeros<const float>(plan.m),
                          .y = zeros<float>(plan.m * plan.n),
                          .y_type = probe.y_type,
                          .y_stride = plan.shape.n,
                          .bias = probe.bias ? zeros<const float>(plan.n) : nullptr,
                          .schedule = &probe.schedule,
                          .workspace = zeros<std::byte>(plan.workspace_bytes),
                          .workspace_bytes = plan.workspace_bytes};
  time_call(call.x, x_bytes, probe.cold, [&] {
    expect_ok(linear_with<StepsInPieces>(probe.target, OneProduct(&weight, &call).list(), call));
  });
}

void pack_weight(const Probe& probe) {
  const WeightFormat& format = format_of(probe.shape.dtype);
  const std::int64_t stride = format.row_elements(probe.shape.k);
  const auto elements = static_cast<std::size_t>(probe.shape.n * stride);
  const Source source{{zeros<const float>(elements), format.stored, stride,
                       format.has_scales ? zeros<const float>(elements) : nullptr, nullptr},
                      format.has_zero_points ? zeros<const std::uint8_t>(elements) : nullptr};
  const std::size_t bytes = geometry_of(probe.shape, probe.layout).total_bytes;
  auto* const buffer = zeros<std::byte>(bytes);
  Weight weight{};
  time_call(nullptr, 0, true, [&] {
    expect_ok(pack(probe.target, probe.shape, probe.layout, source, buffer, bytes, weight));
  });
}

}  // namespace
}  // namespace rvvtune

int main(int argc, char** argv) {
  using namespace rvvtune;
  const std::string_view digits = argc == 2 ? argv[1] : "";
  std::array<std::uint8_t, sizeof(Probe)> bytes{};
  expect(digits.size() == 2 * bytes.size(), "it is from another version than the tool");
  for (std::size_t i = 0; i < bytes.size(); ++i) {
    std::from_chars(&digits[2 * i], &digits[2 * i] + 2, bytes[i], 16);
  }
  const auto probe = std::bit_cast<Probe>(bytes);
  probe.packs ? pack_weight(probe) : multiply(probe);
}
