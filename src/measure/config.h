// One point of the search space, and the list of its parameters. The command line, the search, the
// report and the header all read that list.
#pragma once

#include "driver/plan.h"
#include "machine/topology.h"
#include "workload/problem.h"

namespace rvvtune {

using rvvgemm::Target;

struct Config {
  int block_n = 0;
  int format = RVVGEMM_FORMAT_PANELS;
  int method = RVVGEMM_METHOD_DIRECT;
  int tile_rows = 0;
  int lmul = 0;
  int mb = 0;
  int kb = 0;
  int unroll = 0;
  int prefetch = 0;
  int threads = 0;
  int placement = 0;  // a Placement. It is the engine's to apply: the library pins nothing.

  auto operator<=>(const Config&) const = default;

  [[nodiscard]] rvvgemm_layout layout() const { return {block_n, format}; }
  [[nodiscard]] rvvgemm_schedule schedule() const {
    return {method, tile_rows, lmul, mb, kb, unroll, prefetch, threads};
  }
  [[nodiscard]] bool same_layout(const Config& other) const {
    return block_n == other.block_n && format == other.format;
  }
};

struct Parameter {
  std::string name;
  int Config::* field;
  std::vector<std::string> words;  // for its values from 0 on; empty if they are numbers

  [[nodiscard]] int parse(std::string_view text) const;
  [[nodiscard]] std::vector<int> parse_range(std::string_view text) const;  // also such as "1-8"
  [[nodiscard]] int read(const Field& value) const;
  [[nodiscard]] Json json(int value) const;
  [[nodiscard]] std::string text(int value) const;
};

const std::vector<Parameter>& parameters();
const Parameter& parameter_named(std::string_view name);

Config make_config(const rvvgemm_layout& layout, const rvvgemm_schedule& schedule);

// One of rvvgemm::kNamedConfigs as today's library defines it, on `threads` if given.
Config named_config(std::string_view name, const Target& target, const Problem& problem,
                    std::optional<int> threads = std::nullopt);

// ggml gives every product all the threads that the engine has.
inline Config ggml_config(const Target& target, std::optional<int> threads, int placement) {
  return {.threads = threads.value_or(target.threads), .placement = placement};
}

// The values of RVV_L1_CACHE_KB that are searched, and SGLang's kernel in a build with one of them.
inline constexpr std::array kSglangL1Kibs{4, 8, 16, 32, 64, 128, 256};
Config sglang_built_with(int l1_kib, const Target& target, const Problem& problem, int threads);

// What the library would choose for a weight that is already packed so.
Config default_for_layout(const Target& target, const Problem& problem,
                          const rvvgemm_layout& layout);

// A name, settings such as "kb=128,tile=4x4v" on top of `default`, or a name and then settings.
// Throws InputError if the result cannot run.
Config parse_config(std::string_view text, const Target& target, const Problem& problem,
                    std::optional<int> threads);

// `config` with one setting, such as "kb=128" or "tile=4x4v", and nothing else changed.
Config with_setting(Config config, const std::string& setting);

// The library's own verdict. `plan` is filled if it can run.
rvvgemm_status plan_into(const Target& target, const Problem& problem, const Config& config,
                         rvvgemm::Plan& plan);

// Empty if it can run. Otherwise the cause, with the valid choices.
std::string obstacle_to(const Target& target, const Problem& problem, const Config& config);

// Nothing if it cannot run.
std::optional<rvvgemm::Plan> try_plan(const Target& target, const Problem& problem,
                                      const Config& config);

// Throws InputError, with the cause and the valid choices, if it cannot run.
rvvgemm::Plan plan_of(const Target& target, const Problem& problem, const Config& config);

std::string kernel_of(const Target& target, const Problem& problem, const Config& config);

// The kernel of each method that can run the problem.
std::vector<const rvvgemm::Kernel*> kernels_for(const Target& target, rvvgemm_dtype dtype,
                                                rvvgemm_type x_type);

// A report from another build may name a method or a format that this one lacks. Such a word gets
// a value past the known ones, which no kernel accepts and which is written as that word again.
Json config_json(const Config& config);
Config read_config(const Field& field);
bool is_known(const Config& config);

template <class Io>
void fields(Io& io, Config& config) {
  io.by(config, read_config, config_json);
}

// In the form that parse_config takes.
std::string describe(const Config& config);

}  // namespace rvvtune
