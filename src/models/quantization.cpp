#include "models/quantization.h"

#include <deque>

#include "formats/geometry.h"
#include "input/words.h"
#include "models/families.h"

namespace rvvtune {
namespace {

constexpr std::int64_t kMostGroupSize = 1 << 24;

bool flag_or(const Field& config, std::string_view key, bool otherwise) {
  const auto found = config.find(key);
  return found ? found->boolean() : otherwise;
}

// 0 for floats, and for a mean such as 4.25; none if this object does not say.
std::optional<std::int64_t> bits_in(const Field& settings) {
  for (const char* key : {"type", "data_type", "dtype", "weights", "weight_dtype", "mode"}) {
    const Json name = settings.json().value(key, Json());
    const std::string type = name.is_string() ? lower_case(name.get<std::string>()) : "";
    if (type.find("fp") != std::string::npos || type.starts_with("float") || type == "nf4") {
      return 0;
    }
    if (type.ends_with("int4") || type.ends_with("int8")) {
      return type.back() - '0';
    }
  }
  for (const char* key : {"bits", "num_bits", "nbits", "w_bit", "wbits", "weight_bits"}) {
    if (const auto bits = settings.find(key)) {
      return bits->number() == std::floor(bits->number()) ? bits->integer(0, 64) : 0;
    }
  }
  return flag_or(settings, "load_in_8bit", false) ? std::optional(8) : std::nullopt;
}

// The outermost object that gives the weights' bits.
Field settings_in(const Field& config) {
  for (std::deque<Field> left{config}; !left.empty(); left.pop_front()) {
    const Field settings = left.front();
    if (bits_in(settings)) {
      return settings;
    }
    for (const std::string& key : settings.keys()) {
      const bool of_weights = key.find("put") == std::string::npos && !key.starts_with("kv");
      if (of_weights && settings.json()[key].is_object()) {
        left.push_back(settings[key]);
      }
    }
  }
  return config;
}

// Most methods quantise only the decoder's blocks, unless `lm_head` is true. compressed-tensors
// and MLX, which gives no name, quantise every linear layer but those that they list. The lists
// hold names, or patterns such as "re:.*mlp.gate$".
std::vector<std::string> unquantized_roles(const std::string& method, const Field& config) {
  std::vector<std::string> layers;
  if (method != "compressed-tensors" && !method.empty() && !flag_or(config, "lm_head", false)) {
    layers.emplace_back("lm_head");
  }
  for (const char* key : {"ignore", "exclude", "modules_to_not_convert"}) {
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

std::optional<Scheme> read_scheme(const Field& config) {
  std::optional<Field> given;
  for (const char* key : {"quantization_config", "quantization"}) {
    for (const Field& part : {config, decoder_of(config)}) {
      given = given || !part.json().value(key, Json()).is_object() ? given : part.find(key);
    }
  }
  if (!given) {
    return std::nullopt;
  }
  const Field settings = settings_in(*given);
  const auto named = given->find("quant_method");
  Scheme scheme{named ? lower_case(named->text()) : ""};
  const bool awq = scheme.method == "awq";
  scheme.bits = bits_in(settings).value_or(awq ? 4 : (scheme.method == "w8a8_int8" ? 8 : 0));
  scheme.group_size = awq || scheme.method == "gptq" ? rvvgemm::kMaxGroupSize : -1;
  for (const char* key : {"q_group_size", "group_size"}) {
    const auto size = settings.find(key);
    scheme.group_size = size ? size->integer(-1, kMostGroupSize) : scheme.group_size;
  }
  // compressed-tensors' other orders, "weight" and "static", leave the columns where they were.
  const Json order = settings.json().value("actorder", Json());
  scheme.act_order = flag_or(settings, "desc_act", false) || order == "group" ||
                     order == "dynamic" || order == true;
  scheme.zero_points = flag_or(settings, "zero_point", awq) || !flag_or(settings, "sym", true) ||
                       !flag_or(settings, "symmetric", true);
  scheme.zeros_as_they_are = given->json().value("checkpoint_format", Json()) == "gptq_v2";
  const Json version = given->json().value("version", given->json().value("format", Json()));
  scheme.awq_gemv = version.is_string() && lower_case(version.get<std::string>()) == "gemv";
  scheme.unquantized_roles = unquantized_roles(scheme.method, *given);
  return scheme;
}

// A format with zero points replaces one without, where the scheme has them.
std::optional<Storage> storage_for(const Scheme& scheme) {
  std::optional<Storage> ours;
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
  return ours;
}

std::string shortfall_of(const Scheme& scheme) {
  const std::string subject = "quantization_config " + json_text(scheme.method, -1);
  const std::optional<Storage> ours = storage_for(scheme);
  if (!ours) {
    const std::string detail =
        scheme.bits == 0 ? ""
                         : fmt::format(" ({} bits, group size {})", scheme.bits, scheme.group_size);
    return subject + detail + " has no kernel here, so the default dtype stays bf16";
  }
  return scheme.zero_points && !rvvgemm::format_of(ours->dtype).has_zero_points
             ? subject +
                   " has zero points, which no kernel of that width applies; the times are "
                   "those of symmetric weights"
             : "";
}

}  // namespace rvvtune
