#include "driver/plan.h"

#include <algorithm>
#include <cstdio>

namespace rvvgemm {
namespace {

// A tile's look-ahead reads the first cells of an iteration that never runs.
constexpr std::size_t kLookAheadBytes = 2 * kCacheLine;

// Between two workers' parts. A core's prefetcher runs past the end of its staged block, and would
// keep taking the lines of the next worker's sums from that one's core.
constexpr std::size_t kGapBytes = 4096;

// Long enough that a call of the routine costs little, and short enough for 8 rows in half of L1.
constexpr std::size_t kLeastRunK = 512;

bool within(std::int32_t value, int least, int most) { return value >= least && value <= most; }

Status check_schedule(const Plan& plan) {
  const Schedule& schedule = plan.schedule;
  const Kernel* const kernel = plan.kernel;
  if (kernel == nullptr) {
    return RVVGEMM_ERROR_METHOD;
  }
  if (!within(schedule.tile_rows, 1, kernel->loop.max_rows(schedule.lmul))) {
    return RVVGEMM_ERROR_TILE;
  }
  if (std::ranges::count(kUnrolls, schedule.unroll) == 0 ||
      schedule.unroll > kernel->loop.max_unroll) {
    return RVVGEMM_ERROR_UNROLL;
  }
  if (!within(schedule.mb, 1, kMaxMb)) {
    return RVVGEMM_ERROR_MB;
  }
  if (!within(schedule.kb, 8, kMaxKb) || schedule.kb % kb_unit(*kernel, plan.shape) != 0) {
    return RVVGEMM_ERROR_KB;
  }
  // A transposed panel is no run of memory, so there is no stream to run ahead in.
  if (!within(schedule.prefetch, 0,
              plan.layout.format == RVVGEMM_FORMAT_TRANSPOSED ? 0 : kMaxPrefetch)) {
    return RVVGEMM_ERROR_PREFETCH;
  }
  return within(schedule.threads, 1, kMaxThreads) ? RVVGEMM_OK : RVVGEMM_ERROR_THREADS;
}

// The X60's L2 evicts at random, so weights that stream through it push out some of whatever is
// reused, and partial sums must then be written back as well. Both are kept far below its size: a
// span of packed activations takes an eighth, as do the sums of the bands of all its cores.
void cut_into_spans(Plan& plan) {
  const std::size_t share = plan.target.caches.l2_bytes / 8;
  const std::size_t k_tiles = ceil_div(plan.k, plan.kb);
  const std::size_t tile_bytes = plan.mb * plan.x_row_bytes;
  // Activations that take a quarter are left whole, since then no sums wait for another span. So
  // are those that take half of an L2 in which they serve several cores.
  const std::size_t whole = (plan.target.caches.cores_per_l2 > 1 ? 4 : 2) * share;
  std::size_t spans = k_tiles * tile_bytes <= whole
                          ? 1
                          : ceil_div(k_tiles, std::max<std::size_t>(1, share / tile_bytes));
  std::size_t panels = share / plan.target.caches.cores_per_l2 / plan.panel_sums_bytes;
  // Tiles of one row run at the pace of memory, and each line of X that comes back into L1 breaks
  // the stream of weights. Two panels that take turns at a K tile halve those, as a wider one
  // would.
  if (plan.schedule.tile_rows == 1 && is_narrow(plan.target, plan.panel_n, plan.kernel->loop)) {
    spans = k_tiles;
    panels = 2;
  }
  // Equal spans, since a short last one would make short weight streams.
  plan.span_k = ceil_div(k_tiles, spans) * plan.kb;
  plan.band_panels = spans == 1 ? 1 : std::min(std::max<std::size_t>(2, panels), plan.panels);
}

void cut_into_row_blocks(Plan& plan) {
  const auto mb = static_cast<std::size_t>(plan.schedule.mb);
  std::size_t tallest = plan.picks_rows() ? 0 : plan.m;
  plan.row_blocks = ceil_div(tallest, mb);
  for (const Product& product : plan.picking) {
    tallest = std::max(tallest, static_cast<std::size_t>(product.m));
    plan.row_blocks += ceil_div(static_cast<std::size_t>(product.m), mb);
  }
  plan.mb = std::clamp<std::size_t>(tallest, 1, mb);
}

void lay_out_x_scales(Plan& plan) {
  const bool sums = plan.kernel->loop.x_sums != XSums::none;
  plan.group_k = static_cast<std::size_t>(plan.format->group_k(plan.shape));
  plan.x_scale_k = sums ? kSlabK : plan.group_k;
  plan.x_scale_floats = plan.format->quantizes_x ? (sums ? 2 : 1) : 0;
  plan.x_scales_a_row =
      plan.x_scale_floats * (plan.x_scale_k == 0 ? 1 : ceil_div(plan.k, plan.x_scale_k));
  const bool leads = plan.kernel->reads_slabs() && plan.x_scale_k != 0;
  plan.x_head_bytes =
      leads ? round_up(plan.kb / plan.x_scale_k * plan.x_scale_floats, 2) * sizeof(float) : 0;
  plan.x_row_bytes = plan.x_head_bytes + plan.kb * plan.x_bytes;
}

// A tile on slabs has room for all its lanes, and one with a variant for all its rows too.
void lay_out_sums(Plan& plan) {
  const std::size_t tiles = ceil_div(plan.mb, static_cast<std::size_t>(plan.schedule.tile_rows));
  plan.sums_stride =
      sizeof(float) *
      (plan.kernel->reads_slabs() ? plan.target.lanes(plan.schedule.lmul) : plan.strip_n);
  plan.strip_sums_bytes =
      plan.sums_stride * (plan.kernel->has_variant() ? tiles * kMaxTileRows : plan.mb);
  plan.panel_sums_bytes = ceil_div(plan.panel_n, plan.strip_n) * plan.strip_sums_bytes;
}

// Gives the bytes in which a worker gathers a run of K: its cells, if L2 will not keep all of X,
// and then its heads. A lone row's run is all of K.
std::size_t lay_out_gathering(Plan& plan) {
  const Caches& caches = plan.target.caches;
  const std::size_t run = static_cast<std::size_t>(plan.schedule.tile_rows) * plan.run_k;
  const bool gathers = plan.m * plan.k * plan.x_bytes > caches.l2_bytes / 4 &&
                       run * plan.x_bytes <= caches.l1d_bytes / 2;
  plan.gathered_bytes = gathers ? run * plan.x_bytes : 0;
  return plan.gathered_bytes + ceil_div(std::max(run, plan.k), plan.kb) * plan.x_head_bytes;
}

void lay_out_workspace(Plan& plan) {
  const auto x_bytes = [&plan](std::size_t rows) {
    return round_up(rows * ceil_div(plan.k, plan.kb) * plan.x_row_bytes + kLookAheadBytes,
                    kCacheLine);
  };
  const auto x_scales_bytes = [&plan](std::size_t rows) {
    return plan.x_head_bytes != 0
               ? 0
               : round_up(rows * plan.x_scales_a_row * sizeof(float), kCacheLine);
  };
  // Tiles load a little past the end.
  const std::size_t staged_bytes =
      plan.kernel->reads_slabs() ? (plan.kb / kSlabK + 1) * Slab{plan.kernel->staged_bytes}.size *
                                       plan.target.lanes(plan.schedule.lmul)
                                 : (plan.kb + 1) * plan.panel_n * plan.kernel->staged_bytes;
  plan.x_scales_offset = x_bytes(plan.m);
  plan.sharing_offset = plan.x_scales_offset + x_scales_bytes(plan.m);
  plan.picked_offset = plan.sharing_offset + (plan.shares_work() ? kCacheLine : 0);
  // Rows that a kernel would read in place are picked as they are.
  const std::size_t picked_x_bytes =
      plan.x_bytes != 0 ? x_bytes(plan.mb)
                        : round_up(plan.mb * plan.k * type_info(plan.x_type).bytes, kCacheLine);
  plan.picked_scales_offset = plan.picks_rows() ? picked_x_bytes : 0;
  plan.picked_bytes = plan.picks_rows() ? plan.picked_scales_offset + x_scales_bytes(plan.mb) : 0;
  plan.workers_offset = plan.picked_offset + plan.workers() * plan.picked_bytes;
  plan.staged_offset = round_up(plan.band_panels * plan.panel_sums_bytes, kCacheLine);
  plan.worker_bytes =
      round_up(std::max(plan.staged_offset + staged_bytes, lay_out_gathering(plan)), kCacheLine) +
      (plan.workers() > 1 ? kGapBytes : 0);
  plan.workspace_bytes = kCacheLine + plan.workers_offset + plan.workers() * plan.worker_bytes;
}

}  // namespace

bool spans_two_panels(const Target& target, const Layout& layout, const Loop& loop) {
  return loop.twin && layout.format != RVVGEMM_FORMAT_TRANSPOSED &&
         2 * static_cast<std::size_t>(layout.block_n) == target.lanes(8);
}

bool is_narrow(const Target& target, std::size_t panel_n, const Loop& loop) {
  return loop.max_rows(8) != 0 && panel_n < target.lanes(8);
}

Status check_batch(const Shape& shape, std::int64_t m, rvvgemm_type x_type) {
  if (m < 0 || m > kMaxSize) {
    return RVVGEMM_ERROR_SIZE;
  }
  return format_of(shape.dtype).x_types.has(x_type) ? RVVGEMM_OK : RVVGEMM_ERROR_DTYPE;
}

int kb_unit(const Kernel& kernel, const Shape& shape) {
  return std::max(format_of(shape.dtype).kb_unit(shape), static_cast<int>(kernel.loop.kr));
}

Status make_plan(const Target& target, const Shape& shape, const Layout& layout, std::int64_t m,
                 rvvgemm_type x_type, const Schedule& schedule, Plan& plan,
                 std::span<const Product> picking) {
  if (const Status status = check_batch(shape, m, x_type); status != RVVGEMM_OK) {
    return status;
  }
  plan.target = target;
  plan.shape = shape;
  plan.layout = layout;
  plan.schedule = schedule;
  plan.format = &format_of(shape.dtype);
  plan.kernel = find_kernel(target, shape.dtype, schedule.method, x_type);
  plan.x_type = x_type;
  plan.picking = picking;
  if (const Status status = check_schedule(plan); status != RVVGEMM_OK) {
    return status;
  }

  plan.m = static_cast<std::size_t>(m);
  plan.n = static_cast<std::size_t>(shape.n);
  plan.k = static_cast<std::size_t>(shape.k);
  cut_into_row_blocks(plan);
  plan.kb = std::min(static_cast<std::size_t>(schedule.kb),
                     round_up(plan.k, static_cast<std::size_t>(kb_unit(*plan.kernel, shape))));

  plan.twin = schedule.tile_rows == 1 && schedule.lmul == 8 && !plan.staged() &&
              spans_two_panels(target, layout, plan.kernel->loop);
  plan.panel_n = static_cast<std::size_t>(layout.block_n) * (plan.twin ? 2 : 1);
  plan.strip_n = std::min(plan.panel_n, target.lanes(schedule.lmul));
  plan.panels = ceil_div(plan.n, plan.panel_n);
  lay_out_sums(plan);
  plan.x_bytes = plan.kernel->loop.operand_bytes();
  lay_out_x_scales(plan);

  plan.run_k = round_up(kLeastRunK, plan.kb);
  cut_into_spans(plan);
  lay_out_workspace(plan);
  return RVVGEMM_OK;
}

std::array<char, RVVGEMM_NAME_BYTES> kernel_name(const Plan& plan) {
  const Schedule& schedule = plan.schedule;
  std::array<char, RVVGEMM_NAME_BYTES> name{};
  const char* const method = kMethodNames[static_cast<std::size_t>(schedule.method)];
  const bool own = schedule.method == RVVGEMM_METHOD_USER;
  static_cast<void>(std::snprintf(name.data(), name.size(), "%s_%s%s%s_%dx%dv_u%d",
                                  own ? method : backend_with(plan.target, schedule.method).prefix,
                                  plan.format->name, own ? "" : "_", own ? "" : method,
                                  schedule.tile_rows, schedule.lmul, schedule.unroll));
  return name;
}

}  // namespace rvvgemm
