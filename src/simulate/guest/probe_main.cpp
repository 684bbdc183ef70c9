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
// tile to prepare, or a span of K in a panel. Tiles of one row have spans so short that asking
// would add to their time, so there a piece is a whole band.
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
    if (strip.index == 0 && starts_piece(block)) {
      runs_ = ask(Service::piece, kind_of(rows, block)) != 0;
    }
    if (runs_) {
      if (strip.index == 0 && plan_.stages_blocks()) {
        steps_.unpack(block);
      }
      steps_.tiles(rows, block, strip);
    }
  }

 private:
  bool starts_piece(const Block& block) {
    return by_bands_ ? (block.k0 | block.slot) == 0
                     : std::exchange(starts_span_, block.k0 + block.k == block.stream_end);
  }

  std::uint64_t kind_of(const RowBlock& rows, const Block& block) {
    const std::pair entered(rows.product, rows.m0);
    std::uint64_t kind = address_of(routines_.tiles[0]) * (kMaxMb + 1) + rows.rows;
    const std::size_t panels = by_bands_ ? block.band : 1;
    for (const bool fact : {std::exchange(entered_, entered) != entered, block.slot == 0,
                            block.k0 == 0, block.stream_end == plan_.k, panels > 1,
                            (block.panel + panels) * plan_.panel_n > plan_.n}) {
      kind = 2 * kind + (fact ? 1 : 0);
    }
    return kind;
  }

  const Plan& plan_;
  const Routines& routines_;
  Steps steps_;
  std::pair<std::size_t, std::size_t> entered_{SIZE_MAX, 0};
  bool by_bands_ = plan_.schedule.tile_rows == 1 && plan_.band_panels == 2;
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
  const Routes routes(probe.routing, probe.m);
  const Geometry geometry = geometry_of(probe.shape, probe.layout);
  const auto n = static_cast<std::size_t>(probe.shape.n);
  const auto k = static_cast<std::size_t>(probe.shape.k);
  const std::int32_t* const order = probe.act_order ? scattered_order(k) : nullptr;
  const float* const bias = probe.bias ? zeros<const float>(n) : nullptr;
  std::vector<Weight> weights(std::max<std::size_t>(1, routes.experts.size()));
  std::vector<Product> items;
  for (Weight& weight : weights) {
    weight =
        make_weight(probe.shape, probe.layout, zeros<const std::byte>(geometry.data_bytes),
                    geometry.scales != 0 ? zeros<const float>(geometry.scales) : nullptr, order);
    items.push_back({&weight, probe.m, nullptr, nullptr, bias});
    if (!probe.routing.is_dense()) {
      const auto& [x_rows, y_rows] = routes.experts[items.size() - 1];
      items.back() = {&weight, std::ssize(x_rows), x_rows.data(), y_rows.data(), bias};
    }
  }
  const Products products{items.data(), std::ssize(items), probe.routing.y_rows(probe.m)};
  const auto m = static_cast<std::size_t>(probe.routing.x_rows(probe.m));
  const std::size_t x_bytes = m * k * type_info(probe.x_type).bytes;
  rvvgemm_call call{.m = probe.routing.x_rows(probe.m),
                    .n = probe.shape.n,
                    .k = probe.shape.k,
                    .x = zeros<const std::byte>(x_bytes),
                    .x_type = probe.x_type,
                    .x_stride = probe.shape.k,
                    .x_scales = zeros<const float>(m),
                    .y = zeros<float>(static_cast<std::size_t>(products.y_m) * n),
                    .y_type = probe.y_type,
                    .y_stride = probe.shape.n,
                    .bias = bias,
                    .schedule = &probe.schedule,
                    .workspace = nullptr,
                    .workspace_bytes = 0};
  Plan plan{};
  expect_ok(plan_call(probe.target, products, call, plan));
  call.workspace_bytes = plan.workspace_bytes;
  call.workspace = zeros<std::byte>(plan.workspace_bytes);
  name_routines(routines_for(plan, probe.y_type));
  name_routines(routines_for(plan, probe.y_type, plan.kernel->has_variant()));
  time_call(call.x, x_bytes, probe.cold,
            [&] { expect_ok(linear_with<StepsInPieces>(probe.target, products, call)); });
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
