#include "workload/quantization.h"

#include <algorithm>

#include "formats/geometry.h"
#include "input/words.h"

namespace rvvtune {
namespace {

// What GPTQ, AWQ and compressed-tensors each say in their own words.
struct Scheme {
  std::int64_t bits = 0;         // 0 unless the weights are integers
  std::int64_t group_size = -1;  // -1: a scale a channel
  bool act_order = false;
  bool zero_points = false;
};

std::int64_t integer_or(const Field& config, std::string_view key, std::int64_t otherwise) {
  constexpr std::int64_t kMost = 1 << 24;
  const auto found = config.find(key);
  return found ? found->integer(-1, kMost) : otherwise;
}

bool flag_or(const Field& config, std::string_view key, bool otherwise) {
  const auto found = config.find(key);
  return found ? found->boolean() : otherwise;
}

Scheme compressed_tensors_scheme(const Field& config) {
  const auto groups = config.find("config_groups");
  if (!groups || groups->keys().empty()) {
    return {};
  }
  const auto weights = (*groups)[groups->keys().front()].find("weights");
  if (!weights || weights->json().value("type", Json("int")) != "int") {
    return {};
  }
  // Its other orders, "weight" and "static", leave the columns where they were.
  const Json order = weights->json().value("actorder", Json());
  return {integer_or(*weights, "num_bits", 8), integer_or(*weights, "group_size", -1),
          order == "group" || order == "dynamic" || order == true,
          !flag_or(*weights, "symmetric", true)};
}

Scheme scheme_of(const std::string& method, const Field& config) {
  if (method == "gptq") {
    return {integer_or(config, "bits", 0), integer_or(config, "group_size", 128),
            flag_or(config, "desc_act", false), !flag_or(config, "sym", true)};
  }
  if (method == "awq") {
    return {integer_or(config, "bits", 4), integer_or(config, "group_size", 128), false,
            flag_or(config, "zero_point", true)};
  }
  if (method == "w8a8_int8") {
    return {.bits = 8};
  }
  return method == "compressed-tensors" ? compressed_tensors_scheme(config) : Scheme{};
}

// GPTQ and AWQ quantise only the decoder's blocks, unless `lm_head` is true. compressed-tensors
// quantises every linear layer but those in `ignore`. The lists hold names, or patterns such as
// "re:.*mlp.gate$".
std::vector<std::string> unquantized_layers(const std::string& method, const Field& config) {
  std::vector<std::string> layers;
  if (method != "compressed-tensors" && !flag_or(config, "lm_head", false)) {
    layers.emplace_back("lm_head");
  }
  for (const char* key : {"ignore", "modules_to_not_convert"}) {
    for (const Field& item : config.list(key)) {
      const std::string module = item.text();
      std::string last = module.substr(module.find_last_of(".:*") + 1);
      std::erase(last, '$');
      if (module.find("lm_head") != std::string::npos) {
        layers.emplace_back("lm_head");
      } else if (last == "gate" || last == "router") {
        layers.emplace_back("router");
      }
    }
  }
  return layers;
}

}  // namespace

std::optional<Quantization> read_quantization(const Field& config,
                                              std::vector<std::string>& notes) {
  const auto named = config.find("quant_method");
  const std::string method = named ? lower_case(named->text()) : "";
  const Scheme scheme = scheme_of(method, config);
  const std::string subject = "quantization_config " + json_text(method, -1);

  // A format with zero points replaces one without, where the scheme has them.
  std::optional<Quantization> ours;
  for (rvvgemm_dtype id = 0; const auto* format = rvvgemm::find_format(id); ++id) {
    const bool by_channel = scheme.group_size <= 0;
    const std::int32_t whole = format->group_sizes.empty() ? 0 : rvvgemm::kWholeChannel;
    const auto group_size = by_channel ? whole : static_cast<std::int32_t>(scheme.group_size);
    if ((format->has_zero_points ? scheme.zero_points : !ours) && format->has_scales &&
        8 * format->bytes_a_weight() == static_cast<double>(scheme.bits) &&
        rvvgemm::check_shape({id, group_size, 1, 1}) == RVVGEMM_OK) {
      ours = {id, group_size, scheme.act_order && format->takes_permutation};
    }
  }
  if (!ours) {
    const std::string detail =
        scheme.bits == 0 ? ""
                         : fmt::format(" ({} bits, group size {})", scheme.bits, scheme.group_size);
    notes.push_back(subject + detail + " has no kernel here, so the default dtype stays bf16");
    return std::nullopt;
  }
  ours->unquantized_layers = unquantized_layers(method, config);
  if (scheme.zero_points && !rvvgemm::format_of(ours->dtype).has_zero_points) {
    notes.push_back(subject +
                    " has zero points, which no kernel of that width applies; the times are those "
                    "of symmetric weights");
  }
  return ours;
}

}  // namespace rvvtune
