#include "tuner/space.h"

#include <algorithm>
#include <numeric>

#include "driver/named_configs.h"
#include "formats/geometry.h"
#include "input/embedded.h"
#include "input/error.h"
#include "input/json.h"
#include "input/words.h"

namespace rvvtune {
namespace {

constexpr double kMostPoints = 2e7;

std::size_t index_of(int Config::* field) {
  return static_cast<std::size_t>(std::ranges::find(parameters(), field, &Parameter::field) -
                                  parameters().begin());
}

// 1, 2, 3, 4, 6, 8, 12 and so on, and all of them.
std::vector<int> thread_counts(int cpus) {
  std::vector<int> counts{cpus};
  for (int power = 1; power < cpus; power *= 2) {
    counts.insert(counts.end(), {power, std::min(cpus, power * 3 / 2)});
  }
  return counts;
}

// Why no kernel could take `value` for this parameter; empty if one could.
std::string impossibility(const Parameter& parameter, int value) {
  if (!parameter.words.empty()) {  // some dtype has a kernel for every word
    return "";
  }
  const Target board{{rvvgemm::Feature::rvv, rvvgemm::Feature::zvfh}, 256, 1};
  const Problem problem{.dtype = RVVGEMM_FP32, .x_type = RVVGEMM_TYPE_FP32};
  Config config{8, RVVGEMM_FORMAT_PANELS, RVVGEMM_METHOD_DIRECT, 1, 2, 1, 8, 1, 0, 1, 0};
  config.*parameter.field = value;
  rvvgemm::Plan plan{};
  const rvvgemm_status status = plan_into(board, problem, config, plan);
  if (status == RVVGEMM_ERROR_TILE) {
    return fmt::format("a tile has 1 to {} rows and an LMUL of {}", rvvgemm::kMaxTileRows,
                       joined(rvvgemm::kLmuls, ", "));
  }
  return status == RVVGEMM_OK ? "" : rvvgemm_status_string(status);
}

}  // namespace

Space::Space(const Machine& machine) : machine_(machine), values_(parameters().size()) {
  std::vector<int> rows(rvvgemm::kMaxTileRows);
  std::iota(rows.begin(), rows.end(), 1);
  set("tile_rows", rows);
  set("lmul", {rvvgemm::kLmuls.begin(), rvvgemm::kLmuls.end()});
  set("format", {RVVGEMM_FORMAT_PANELS});
  set("threads", thread_counts(machine.target.threads));
  set("placement", {0, 1});
  const Json usual = embedded_json("spaces", "default");
  change(Field(usual, "the default space"));
  for (Values& values : values_) {
    values.chosen = false;
  }
}

void Space::set(std::string_view name, std::vector<int> values, const std::string& origin) {
  const Parameter& parameter = parameter_named(name);
  if (values.empty()) {
    throw InputError("{}: {} has no values", origin, parameter.name);
  }
  for (const int value : values) {
    if (const std::string why = impossibility(parameter, value); !why.empty()) {
      throw InputError("{}: {} cannot be {}: {}", origin, parameter.name, value, why);
    }
  }
  values_[index_of(parameter.field)] = {sorted_once(std::move(values)), true};
}

void Space::narrow_to_sglang() {
  const rvvgemm_layout layout = rvvgemm::sglang_layout(machine_.target, {});
  set("block_n", {layout.block_n});
  set("format", {layout.format});
  fix_placement(Placement::compact);
  sglang_only_ = true;
}

void Space::leave_out_prefetch() { values_[index_of(&Config::prefetch)].list = {0}; }

void Space::fix_placement(Placement placement) { set("placement", {static_cast<int>(placement)}); }

void Space::change(const Field& file) {
  for (const std::string& key : file.keys()) {
    const Parameter& parameter = parameter_named(key);
    if (const auto given = file.find(key)) {
      const auto items = given->json().is_array() ? given->items() : std::vector{*given};
      set(key, mapped(items, [&](const Field& value) { return parameter.read(value); }),
          file.place());
    }
  }
}

void Space::change(std::string_view parameter, std::string_view list) {
  std::vector<int> values;
  for (const std::string& item : split_list(parameter, list)) {
    std::ranges::copy(parameter_named(parameter).parse_range(item), std::back_inserter(values));
  }
  set(parameter, values, "the search space");
}

const Space::Values& Space::of(int Config::* field) const { return values_[index_of(field)]; }

const std::vector<int>& Space::values(int Config::* field) const { return of(field).list; }

// Once a value covers the whole size, larger ones change nothing.
bool Space::repeats_smaller(int Config::* field, int value, std::int64_t size) const {
  return std::ranges::any_of(values(field),
                             [&](int other) { return other < value && other >= size; });
}

// A tile much shorter than the registers allow only loads the weights more often.
bool Space::tile_is_worth_trying(const Problem& problem, const Config& config) const {
  const auto* kernel =
      rvvgemm::find_kernel(machine_.target, problem.dtype, config.method, problem.x_type);
  const int most_rows = kernel == nullptr ? 0 : kernel->loop.max_rows(config.lmul);
  const bool stunted =
      config.tile_rows + 1 < std::min<std::int64_t>(most_rows, problem.product_m());
  return config.tile_rows <= most_rows && (!stunted || of(&Config::tile_rows).chosen);
}

bool Space::worth_trying(const Problem& problem, const Config& config,
                         const rvvgemm::Plan& plan) const {
  const auto pruned = [this](int Config::* field, bool poor) { return poor && !of(field).chosen; };
  const bool idle_lanes = machine_.target.lanes(config.lmul) > plan.panel_n &&
                          plan.kernel->loop.max_rows(config.lmul / 2) != 0;

  // A block that tiles reuse must fit L1, with some room for being wrong about that.
  const double block =
      static_cast<double>(plan.kb * (plan.kernel->reads_slabs() ? plan.strip_n : plan.panel_n)) *
      (plan.staged() ? static_cast<double>(plan.kernel->staged_bytes)
                     : plan.format->bytes_a_weight());
  const bool reused =
      plan.staged() || problem.product_m() > config.tile_rows || plan.strip_n < plan.panel_n;
  const int least_kb = std::max(values(&Config::kb).front(), problem.format().kb_unit(plan.shape));

  return !(pruned(&Config::lmul, idle_lanes) ||
           pruned(&Config::kb,
                  reused && block > 2.0 * plan.target.caches.l1d_bytes && config.kb > least_kb) ||
           pruned(&Config::threads,
                  config.threads > 1 && plan.workers() > plan.panels * plan.row_blocks));
}

void Space::expand(const Problem& problem, std::size_t index, std::size_t most, Config& config,
                   std::vector<Config>& found) const {
  if (index == parameters().size()) {
    const auto plan = try_plan(machine_.target, problem, config);
    if (plan && worth_trying(problem, config, *plan)) {
      found.push_back(config);
    }
    return;
  }
  const auto field = parameters()[index].field;
  // Some experts get several times the mean.
  constexpr std::int64_t kAboveTheMean = 3;
  const std::int64_t tallest = std::min(problem.m, kAboveTheMean * problem.product_m());
  for (const int value : values_[index].list) {
    const bool repeats =
        (field == &Config::block_n && repeats_smaller(field, value, problem.n)) ||
        (field == &Config::mb && repeats_smaller(field, value, tallest)) ||
        (field == &Config::tile_rows && repeats_smaller(field, value, tallest)) ||
        (field == &Config::kb &&
         repeats_smaller(
             field, value,
             std::max<std::int64_t>(problem.k, problem.format().kb_unit(problem.shape()))));
    config.*field = value;
    // The LMUL is the last of a tile's parameters, and most tiles end here.
    if (found.size() < most && !repeats &&
        (field != &Config::lmul || tile_is_worth_trying(problem, config))) {
      expand(problem, index + 1, most, config, found);
    }
  }
}

std::vector<Config> Space::sglang_candidates(const Problem& problem) const {
  if (!problem.has_sglang_kernel()) {
    throw InputError(
        "SGLang has no kernel for {}; leave out --space sglang, or give another --dtype",
        dtype_name(problem.dtype));
  }
  std::vector<Config> found;
  for (const int threads : values(&Config::threads)) {
    for (const int l1_kib : kSglangL1Kibs) {
      found.push_back(sglang_built_with(l1_kib, machine_.target, problem, threads));
    }
  }
  found.erase(std::unique(found.begin(), found.end()), found.end());
  return found;
}

std::vector<Config> Space::candidates(const Problem& problem, std::size_t most) const {
  if (sglang_only_) {
    return sglang_candidates(problem);
  }
  double points = 1;
  for (const Values& values : values_) {
    points *= static_cast<double>(values.list.size());
  }
  if (points > kMostPoints) {
    throw InputError(
        "the search space has {:.0f} points, and the most is {:.0f}; give fewer values", points,
        kMostPoints);
  }
  std::vector<Config> found;
  Config config;
  expand(problem, 0, most, config, found);
  if (found.empty()) {
    // The first point of the space says why, where it cannot run at all.
    for (std::size_t i = 0; i < values_.size(); ++i) {
      config.*parameters()[i].field = values_[i].list.front();
    }
    plan_of(machine_.target, problem, config);
    throw InputError("no config of the search space suits {}; give more values", describe(problem));
  }
  return found;
}

bool Space::allows(const Config& config) const {
  return std::ranges::all_of(parameters(), [&](const Parameter& parameter) {
    const Values& values = of(parameter.field);
    return !values.chosen || std::ranges::binary_search(values.list, config.*parameter.field);
  });
}

std::vector<Varied> Space::described() const {
  std::vector<Varied> lists;
  if (sglang_only_) {
    lists.push_back(
        {"rvv_l1_cache_kb", mapped(kSglangL1Kibs, [](int kib) { return std::to_string(kib); })});
  }
  for (const Parameter& parameter : parameters()) {
    if (!sglang_only_ || parameter.field == &Config::threads) {
      lists.push_back({parameter.name, mapped(values(parameter.field),
                                              [&](int value) { return parameter.text(value); })});
    }
  }
  return lists;
}

}  // namespace rvvtune
