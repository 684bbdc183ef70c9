#include "simulate/census.h"

#include "driver/steps.h"
#include "formats/geometry.h"
#include "measure/dry_call.h"

namespace rvvtune {
namespace {

using Kind = Probe::Kind;
using rvvgemm::Plan;

std::int64_t word(std::size_t value) { return static_cast<std::int64_t>(value); }
double amount(std::size_t value) { return static_cast<double>(value); }

// Enough to find the kernel's routines. Calls with other activations share the probes of the usual
// ones, if they run the same kernel. Without an LMUL, a probe has 4.
Probe probe_of(Kind kind, const Plan& plan) {
  const rvvgemm_type usual = plan.format->usual_x_type;
  const bool same = rvvgemm::find_kernel(plan.target, plan.shape.dtype, plan.schedule.method,
                                         usual) == plan.kernel;
  return {.kind = kind,
          .dtype = plan.shape.dtype,
          .x_type = same ? usual : plan.x_type,
          .group_size = plan.shape.group_size,
          .method = plan.schedule.method,
          .lmul = plan.kernel->loop.max_rows(4) != 0 ? 0 : plan.schedule.lmul};
}

// How often each routine was called with which sizes.
struct Calls {
  std::map<std::tuple<std::size_t, std::size_t, rvvgemm::RowScale>, double> prepares;  // rows, k
  std::map<std::pair<std::size_t, std::size_t>, double> unpacks;  // rows, columns
  std::map<std::size_t, double> stages;                           // k
  std::map<Probe, double> tiles;
  std::map<std::pair<std::size_t, std::size_t>, double> bursts;    // rows, bytes
  std::map<std::pair<std::size_t, std::size_t>, double> finishes;  // rows, columns
  std::map<std::pair<std::size_t, std::size_t>, double> copies;    // rows, words
  std::size_t k_per_iteration = 1;
  Census* census = nullptr;
  const Plan* plan = nullptr;
  bool runs_variant = false;
};

// Routines are plain functions, so they find the tally here.
thread_local Calls* recording = nullptr;

template <std::size_t Rows>
void note_tile(const rvvgemm::TileArgs& args) {
  const Plan& plan = *recording->plan;
  Probe probe = tile_probe(plan, Rows, word(args.k), recording->runs_variant);
  if (recording->runs_variant) {
    probe.columns = word(rvvgemm::round_up(args.columns, plan.kernel->variant.part_n));
  }
  probe.option = (recording->runs_variant ? args.last_k_tile : args.look_ahead) ? 1 : 0;
  ++recording->tiles[probe];
  recording->census->routines[kTiles].work += work_of(args, Rows);
  if (const auto bytes = static_cast<std::size_t>(args.prefetch.end - args.prefetch.begin);
      bytes != 0) {
    recording->bursts[{Rows, args.prefetch.burst}] += amount(std::min(
        args.k / recording->k_per_iteration, rvvgemm::ceil_div(bytes, args.prefetch.burst)));
  }
}

template <std::size_t... Index>
rvvgemm::Routines noting_routines(std::index_sequence<Index...> /*rows*/) {
  return {[](const rvvgemm::PrepareArgs& args) {
            ++recording->prepares[{args.cell_stride / args.cell_bytes, args.k, args.row_scale}];
            recording->census->routines[kPrepare].work += work_of(args);
          },
          [](const rvvgemm::UnpackArgs& args) {
            ++recording->unpacks[{args.rows, args.columns}];
            recording->census->routines[kUnpack].work += work_of(args);
          },
          {note_tile<Index + 1>...},
          [](const rvvgemm::FinishArgs& args) {
            ++recording->finishes[{args.rows, args.columns}];
            recording->census->routines[kFinish].work += work_of(args);
          },
          [](const rvvgemm::UnpackArgs& args) {
            ++recording->copies[{args.rows, args.columns}];
            recording->census->routines[kPrepare].work += work_of(args);
          },
          [](const rvvgemm::StageArgs& args) {
            ++recording->stages[args.k];
            recording->census->routines[kUnpack].work += work_of(args);
          }};
}

// Passes each step on to the library's, and counts it.
struct CountingSteps {
  rvvgemm::Steps& steps;
  double prepared_tiles = 0;
  double strips = 0;
  double tile_calls = 0;
  double finishes = 0;

  void prepare(const auto&... step) {
    steps.prepare(step...);
    ++prepared_tiles;
  }
  void unpack(const rvvgemm::Block& block) const { steps.unpack(block); }
  void tiles(const rvvgemm::RowBlock& rows, const auto&... step) {
    steps.tiles(rows, step...);
    ++strips;
    tile_calls += amount(rows.tiles);
  }
  void finish(const auto&... step) {
    steps.finish(step...);
    ++finishes;
  }
};

// The driver's own instructions are linear in its steps. Five tiny calls, each with more of one
// kind of step, give the cost of each kind.
Terms driver_terms(const Problem& problem, const Plan& plan, const CountingSteps& counted,
                   bool runs_variant) {
  constexpr std::int64_t kMore = 2;
  Probe base = probe_of(Kind::driver, plan);
  base.x_type = plan.x_type;
  base.y_type = problem.y_type();
  base.format = plan.layout.format;
  base.lmul = base.lmul != 0 ? base.lmul : 4;
  base.variant = runs_variant ? 1 : 0;
  base.kb = rvvgemm::kb_unit(*plan.kernel, plan.shape);
  base.prefetch = plan.schedule.prefetch != 0 ? 1 : 0;
  Terms terms;
  const auto add = [&](std::int64_t rows, std::int64_t panels, std::int64_t blocks, double times) {
    Probe probe = base;
    probe.rows = 1 + rows * kMore;
    probe.columns = (1 + panels * kMore) * word(plan.target.lanes(static_cast<int>(base.lmul)));
    probe.size = (1 + blocks * kMore) * base.kb;
    terms[probe] += times;
  };
  const double panels = (counted.finishes - 1) / kMore;  // each with a block and a tile
  const double blocks = (counted.strips - counted.finishes) / kMore;      // each with a tile
  const double rows = std::max(0.0, counted.prepared_tiles - 1) / kMore;  // each with a tile
  const double tiles = (counted.tile_calls - counted.strips - rows * kMore) / kMore / kMore;
  add(0, 0, 0, 1 - panels - blocks - rows + tiles);
  add(0, 1, 0, panels);
  add(0, 0, 1, blocks - tiles);
  add(1, 0, 0, rows - tiles);
  add(1, 0, 1, tiles);
  return terms;
}

void add_routine_terms(Census& census, const Problem& problem, const Plan& plan,
                       const Calls& made) {
  constexpr std::int64_t kLongRun =
      1024;  // whole iterations of every vector loop, at any VLEN up to 256
  const std::int64_t run = kLongRun * std::max(1, plan.target.vlen / 256);
  for (const auto& [sizes, times] : made.prepares) {
    const auto [rows, k, row_scale] = sizes;
    Probe probe = probe_of(Kind::prepare, plan);
    const bool one_tile = plan.kb >= k || word(plan.kb) > run;
    probe.x_type = plan.x_type;
    // Only the size of a cell matters, and whether there are other rows between cells.
    const std::size_t cell = plan.kernel->loop.cell_elements(plan.schedule.unroll);
    probe.unroll = word(cell / plan.kernel->loop.kr);
    probe.rows = std::min<std::int64_t>(word(rows), 2);
    probe.kb = one_tile ? rvvgemm::kMaxKb : word(plan.kb);
    probe.size = word(k);
    probe.row_scale = static_cast<std::int64_t>(row_scale);
    probe.option = problem.act_order ? 1 : 0;
    const std::int64_t unit = one_tile || plan.group_k != 0 ? run : probe.kb;
    add_scaled(census.routines[kPrepare].terms, probe, &Probe::size, unit, times);
  }
  for (const auto& [sizes, times] : made.copies) {
    Probe probe = probe_of(Kind::copy, plan);
    probe.rows = 1;
    probe.size = word(sizes.second);
    add_scaled(census.routines[kPrepare].terms, probe, &Probe::size, run,
               times * amount(sizes.first));
  }
  for (const auto& [sizes, times] : made.unpacks) {
    Probe probe = probe_of(Kind::unpack, plan);
    probe.rows = word(sizes.first);
    probe.size = word(sizes.second);
    add_scaled(census.routines[kUnpack].terms, probe, probe.rows == 1 ? &Probe::size : &Probe::rows,
               probe.rows == 1 ? run : 2, times);
  }
  for (const auto& [k, times] : made.stages) {
    Probe probe = probe_of(Kind::stage, plan);
    probe.variant = made.runs_variant ? 1 : 0;
    probe.size = word(k);
    add_scaled(census.routines[kUnpack].terms, probe, &Probe::size, tile_unit(plan), times);
  }
  for (const auto& [probe, times] : made.tiles) {
    add_scaled(census.routines[kTiles].terms, probe, &Probe::size, tile_unit(plan), times);
  }
  for (const auto& [sizes, bursts] : made.bursts) {
    // What one burst adds to an iteration.
    Probe probe = tile_probe(plan, sizes.first, tile_unit(plan), made.runs_variant);
    const double calls_worth =
        bursts * amount(made.k_per_iteration) / static_cast<double>(probe.size);
    census.routines[kTiles].terms[probe] -= calls_worth;
    probe.prefetch = word(sizes.second);
    census.routines[kTiles].terms[probe] += calls_worth;
  }
  for (const auto& [sizes, times] : made.finishes) {
    Probe probe = probe_of(Kind::finish, plan);
    probe.y_type = problem.y_type();
    probe.size = word(sizes.first);
    probe.columns = word(sizes.second);
    probe.option = problem.bias ? 1 : 0;
    add_scaled(census.routines[kFinish].terms, probe, &Probe::size, 2, times);
  }
}

}  // namespace

Probe tile_probe(const Plan& plan, std::size_t rows, std::int64_t k, bool runs_variant) {
  Probe probe = probe_of(Kind::tile, plan);
  probe.lmul = plan.schedule.lmul;
  probe.unroll = plan.schedule.unroll;
  probe.twin = plan.twin ? 1 : 0;
  probe.rows = word(rows);
  probe.size = k;
  probe.variant = runs_variant ? 1 : 0;
  probe.columns = runs_variant ? word(plan.strip_n) : 0;
  probe.option = 1;
  return probe;
}

std::int64_t tile_unit(const Plan& plan) {
  constexpr int kLongestIteration = 16;
  return std::max(kLongestIteration, rvvgemm::kb_unit(*plan.kernel, plan.shape));
}

Census take_census(const Problem& problem, const Plan& plan, std::size_t worker,
                   const Assignment& assigned) {
  const DryCall dry(problem, plan);
  Census census;
  Calls made;
  made.census = &census;
  made.plan = &plan;
  made.runs_variant = assigned.runs_variant;
  made.k_per_iteration = plan.kernel->loop.kr * static_cast<std::size_t>(plan.schedule.unroll);
  recording = &made;
  const rvvgemm::Routines routines =
      noting_routines(std::make_index_sequence<rvvgemm::kMaxTileRows>());
  rvvgemm::Steps steps(plan, routines, &dry.product, dry.call, worker);
  CountingSteps counted{steps};
  rvvgemm::walk_prepare(plan, worker, plan.workers(), counted);
  assigned.walk(plan, counted);
  recording = nullptr;

  add_routine_terms(census, problem, plan, made);
  if (counted.strips > 0) {
    census.driver = driver_terms(problem, plan, counted, assigned.runs_variant);
  }
  return census;
}

Terms packing_terms(const Problem& problem, const Config& config) {
  // Whole groups and blocks, and whole runs of the packer.
  const std::int64_t unit = std::max({128, problem.group_size, problem.format().k_unit()});
  Terms terms;
  add_scaled(terms,
             {.kind = Kind::pack,
              .dtype = problem.dtype,
              .group_size = problem.group_size,
              .format = config.format,
              .columns = config.block_n,
              .size = problem.k},
             &Probe::size, unit, static_cast<double>(problem.n) / config.block_n);
  return terms;
}

}  // namespace rvvtune
