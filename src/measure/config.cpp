#include "measure/config.h"

#include <algorithm>
#include <climits>

#include "driver/named_configs.h"
#include "driver/tuning.h"
#include "formats/geometry.h"
#include "input/error.h"
#include "input/json.h"
#include "input/words.h"

namespace rvvtune {
namespace {

using Changes = std::vector<std::pair<int Config::*, int>>;

// "6x4v", as in a kernel's name: 6 rows at LMUL 4.
void add_tile(Changes& settings, std::string_view tile) {
  const std::size_t x = tile.find('x');
  if (x == std::string_view::npos) {
    throw InputError("tile: \"{}\" is not rows and an LMUL, such as 6x4v", tile);
  }
  tile.remove_suffix(tile.ends_with('v') ? 1 : 0);
  settings.emplace_back(&Config::tile_rows, parameter_named("tile_rows").parse(tile.substr(0, x)));
  settings.emplace_back(&Config::lmul, parameter_named("lmul").parse(tile.substr(x + 1)));
}

Changes parse_settings(const std::vector<std::string>& items) {
  Changes settings;
  for (const std::string& item : items) {
    const std::size_t equals = item.find('=');
    if (equals == std::string::npos) {
      throw InputError("--config: \"{}\" is not a setting such as kb=128", item);
    }
    const std::string name = lower_case(item.substr(0, equals));
    if (name == "tile") {
      add_tile(settings, item.substr(equals + 1));
    } else {
      const Parameter& parameter = parameter_named(name);
      settings.emplace_back(parameter.field, parameter.parse(item.substr(equals + 1)));
    }
  }
  return settings;
}

bool sets(const Changes& settings, int Config::* field) {
  return std::ranges::count(settings, field, &Changes::value_type::first) != 0;
}

void apply_settings(const Changes& settings, Config& config) {
  for (const auto& [field, value] : settings) {
    config.*field = value;
  }
}

// What the user left unsaid gives way to a method or an LMUL that has less room for it.
void yield_to(const Changes& settings, const Target& target, const Problem& problem,
              Config& config) {
  const auto* kernel = rvvgemm::find_kernel(target, problem.dtype, config.method, problem.x_type);
  if (kernel == nullptr) {
    return;
  }
  const int rows = sets(settings, &Config::tile_rows) ? config.tile_rows : 1;
  while (!sets(settings, &Config::lmul) && kernel->loop.max_rows(config.lmul) < rows &&
         kernel->loop.max_rows(config.lmul / 2) != 0) {
    config.lmul /= 2;
  }
  if (!sets(settings, &Config::tile_rows)) {
    config.tile_rows = std::min(config.tile_rows, std::max(1, kernel->loop.max_rows(config.lmul)));
  }
  if (!sets(settings, &Config::unroll)) {
    config.unroll = std::min(config.unroll, kernel->loop.max_unroll);
  }
  if (!sets(settings, &Config::kb)) {
    const int unit = rvvgemm::kb_unit(*kernel, problem.shape());
    config.kb = (config.kb + unit - 1) / unit * unit;
  }
}

// From the schedule for one of the problem's products.
Config config_for(const rvvgemm_layout& layout, rvvgemm_schedule schedule, const Target& target,
                  const Problem& problem) {
  schedule.threads = rvvgemm::threads_for_list(target, schedule.threads, problem.products());
  Config config = make_config(layout, schedule);
  config.placement = target.chip.usual_placement(target.vlen);
  return config;
}

// `config` with the settings, which replace parts of the schedule that suits `method`.
Config on_method(int method, const Changes& settings, const Target& target, const Problem& problem,
                 Config config) {
  if (const auto* kernel = rvvgemm::find_kernel(target, problem.dtype, method, problem.x_type)) {
    config = config_for(config.layout(),
                        rvvgemm::schedule_for(target, problem.shape(), config.layout(),
                                              problem.product_m(), *kernel),
                        target, problem);
    apply_settings(settings, config);
    yield_to(settings, target, problem, config);
  }
  return config;
}

// Our schedules follow the layout and the method, so that a new block_n alone gives a sound config.
// A method that was left unsaid gives way to one that has the tile or the unroll asked for.
Config with_our_schedule(const rvvgemm::NamedConfig& named, const Changes& settings,
                         const Target& target, const Problem& problem, const Config& config) {
  if (sets(settings, &Config::method)) {
    return on_method(config.method, settings, target, problem, config);
  }
  const int usual =
      named.schedule(target, problem.shape(), config.layout(), problem.product_m(), problem.x_type)
          .method;
  const int second = problem.product_m() == 1 ? RVVGEMM_METHOD_DIRECT : RVVGEMM_METHOD_STAGED;
  const Config first = on_method(usual, settings, target, problem, config);
  const Config other = on_method(second, settings, target, problem, config);
  const bool yields = named.name != "matrix" && !try_plan(target, problem, first) &&
                      try_plan(target, problem, other);
  return yields ? other : first;
}

const rvvgemm::NamedConfig& config_called(std::string_view name) {
  return rvvgemm::kNamedConfigs.at(choose(
      "config", name,
      mapped(rvvgemm::kNamedConfigs, [](const auto& named) { return std::string(named.name); })));
}

std::string valid_tiles(const Target& target, const Problem& problem) {
  std::vector<std::string> methods;
  for (const rvvgemm::Kernel* kernel : kernels_for(target, problem.dtype, problem.x_type)) {
    std::vector<std::string> tiles;
    for (const int lmul : rvvgemm::kLmuls) {
      if (const int rows = kernel->loop.max_rows(lmul); rows != 0) {
        tiles.push_back(fmt::format("{}x{}v", rows, lmul));
      }
    }
    methods.push_back(fmt::format(
        "{} (tiles up to {})", rvvgemm::kMethodNames.at(static_cast<std::size_t>(kernel->method)),
        joined(tiles, ", ")));
  }
  return fmt::format("; choose from {}", joined(methods, ", "));
}

std::vector<std::string> words_of(std::span<const char* const> names) {
  return {names.begin(), names.end()};
}

std::vector<std::string> foreign_words;

}  // namespace

int Parameter::parse(std::string_view text) const {
  return static_cast<int>(words.empty() ? parse_integer(name, text, 0, INT_MAX)
                                        : static_cast<std::int64_t>(choose(name, text, words)));
}

std::vector<int> Parameter::parse_range(std::string_view text) const {
  if (!words.empty()) {
    return {parse(text)};
  }
  const std::vector<std::int64_t> values = parse_integers(name, text, 0, INT_MAX);
  return {values.begin(), values.end()};
}

int Parameter::read(const Field& value) const {
  return words.empty()
             ? static_cast<int>(value.integer(0, INT_MAX))
             : static_cast<int>(choose(name + " in " + value.place(), value.text(), words));
}

Json Parameter::json(int value) const { return words.empty() ? Json(value) : Json(text(value)); }

std::string Parameter::text(int value) const {
  const auto index = static_cast<std::size_t>(value);
  if (words.empty()) {
    return std::to_string(value);
  }
  return index < words.size() ? words[index] : foreign_words.at(index - words.size());
}

const std::vector<Parameter>& parameters() {
  static const std::vector<Parameter> list{
      {"block_n", &Config::block_n, {}},
      {"format", &Config::format, words_of(rvvgemm::kLayoutFormatNames)},
      {"method", &Config::method, words_of(rvvgemm::kMethodNames)},
      {"tile_rows", &Config::tile_rows, {}},
      {"lmul", &Config::lmul, {}},
      {"mb", &Config::mb, {}},
      {"kb", &Config::kb, {}},
      {"unroll", &Config::unroll, {}},
      {"prefetch", &Config::prefetch, {}},
      {"threads", &Config::threads, {}},
      {"placement", &Config::placement, words_of(rvvgemm::kPlacementNames)},
  };
  return list;
}

const Parameter& parameter_named(std::string_view name) {
  return parameters()[choose("parameter", name, mapped(parameters(), &Parameter::name))];
}

Config make_config(const rvvgemm_layout& layout, const rvvgemm_schedule& schedule) {
  return {layout.block_n,
          layout.format,
          schedule.method,
          schedule.tile_rows,
          schedule.lmul,
          schedule.mb,
          schedule.kb,
          schedule.unroll,
          schedule.prefetch,
          schedule.threads,
          0};
}

Config named_config(std::string_view name, const Target& target, const Problem& problem,
                    std::optional<int> threads) {
  const rvvgemm::NamedConfig& named = config_called(name);
  const rvvgemm_layout layout = named.layout(target, problem.shape());
  Config config = config_for(
      layout, named.schedule(target, problem.shape(), layout, problem.product_m(), problem.x_type),
      target, problem);
  config.threads = threads.value_or(config.threads);
  return config;
}

Config sglang_built_with(int l1_kib, const Target& target, const Problem& problem, int threads) {
  Config config = named_config("sglang", target, problem, threads);
  if (problem.format().group_k(problem.shape()) == 0) {  // groups alone cut its K
    config.kb = rvvgemm::sglang_kb(target, problem.shape(), l1_kib);
  }
  return config;
}

Config default_for_layout(const Target& target, const Problem& problem,
                          const rvvgemm_layout& layout) {
  return config_for(layout,
                    rvvgemm::default_schedule(target, problem.shape(), layout, problem.product_m(),
                                              problem.x_type),
                    target, problem);
}

Config parse_config(std::string_view text, const Target& target, const Problem& problem,
                    std::optional<int> threads) {
  std::vector<std::string> items = split_list("--config", text);
  std::string name = "default";
  if (items.front().find('=') == std::string::npos) {
    name = lower_case(items.front());
    items.erase(items.begin());
  }
  const Changes settings = parse_settings(items);
  Config config = named_config(name, target, problem);
  apply_settings(settings, config);
  if (name != "sglang" && rvvgemm::check_layout(problem.shape(), config.layout()) == RVVGEMM_OK) {
    config = with_our_schedule(config_called(name), settings, target, problem, config);
  }
  if (threads && sets(settings, &Config::threads) && config.threads != *threads) {
    throw InputError("--threads {} contradicts threads={} in --config; give one", *threads,
                     config.threads);
  }
  config.threads = threads.value_or(config.threads);
  yield_to(settings, target, problem, config);
  plan_of(target, problem, config);
  return config;
}

Config with_setting(Config config, const std::string& setting) {
  apply_settings(parse_settings({setting}), config);
  return config;
}

rvvgemm_status plan_into(const Target& target, const Problem& problem, const Config& config,
                         rvvgemm::Plan& plan) {
  const rvvgemm_status status = rvvgemm::check_layout(problem.shape(), config.layout());
  return status != RVVGEMM_OK
             ? status
             : rvvgemm::make_plan(target, problem.shape(), config.layout(), problem.x_rows(),
                                  problem.x_type, config.schedule(), plan, problem.routed());
}

std::string obstacle_to(const Target& target, const Problem& problem, const Config& config) {
  rvvgemm::Plan plan{};
  const rvvgemm_status status = plan_into(target, problem, config, plan);
  if (status == RVVGEMM_OK) {
    return "";
  }
  const bool about_tiles = status == RVVGEMM_ERROR_METHOD || status == RVVGEMM_ERROR_TILE;
  return rvvgemm_status_string(status) + (about_tiles ? valid_tiles(target, problem) : "");
}

std::optional<rvvgemm::Plan> try_plan(const Target& target, const Problem& problem,
                                      const Config& config) {
  rvvgemm::Plan plan{};
  return plan_into(target, problem, config, plan) == RVVGEMM_OK ? std::optional(plan)
                                                                : std::nullopt;
}

rvvgemm::Plan plan_of(const Target& target, const Problem& problem, const Config& config) {
  if (const std::optional<rvvgemm::Plan> plan = try_plan(target, problem, config)) {
    return *plan;
  }
  throw InputError("the config {} cannot run {}: {}", describe(config), describe(problem),
                   obstacle_to(target, problem, config));
}

Json config_json(const Config& config) {
  Json json = Json::object();
  for (const Parameter& parameter : parameters()) {
    json[parameter.name] = parameter.json(config.*parameter.field);
  }
  return json;
}

std::string kernel_of(const Target& target, const Problem& problem, const Config& config) {
  return rvvgemm::kernel_name(plan_of(target, problem, config)).data();
}

std::vector<const rvvgemm::Kernel*> kernels_for(const Target& target, rvvgemm_dtype dtype,
                                                rvvgemm_type x_type) {
  std::vector<const rvvgemm::Kernel*> kernels;
  for (rvvgemm_method method = 0; rvvgemm::indexes(method, rvvgemm::kMethodNames); ++method) {
    kernels.push_back(rvvgemm::find_kernel(target, dtype, method, x_type));
  }
  std::erase(kernels, nullptr);
  return kernels;
}

// A parameter that is absent stays 0, which no kernel accepts where it matters.
Config read_config(const Field& field) {
  Config config;
  for (const Parameter& parameter : parameters()) {
    const auto value = field.find(parameter.name);
    if (value && !parameter.words.empty() && !contains(parameter.words, value->text())) {
      config.*parameter.field =
          static_cast<int>(parameter.words.size() + add_once(foreign_words, value->text()));
    } else if (value) {
      config.*parameter.field = parameter.read(*value);
    }
  }
  return config;
}

bool is_known(const Config& config) {
  return config.block_n != 0 && std::ranges::all_of(parameters(), [&](const Parameter& parameter) {
           return parameter.words.empty() ||
                  rvvgemm::indexes(config.*parameter.field, parameter.words);
         });
}

std::string describe(const Config& config) {
  const auto setting = [&](const Parameter& one) {
    return one.name + "=" + one.text(config.*one.field);
  };
  return joined(mapped(parameters(), setting), ",");
}

}  // namespace rvvtune
