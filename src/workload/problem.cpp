#include "workload/problem.h"

#include <map>
#include <mutex>

#include "formats/geometry.h"
#include "input/record.h"

namespace rvvtune {

using rvvgemm::type_info;

rvvgemm_type Problem::y_type() const {
  return x_type == RVVGEMM_TYPE_UINT8 ? RVVGEMM_TYPE_BF16 : x_type;
}

std::int64_t Problem::groups() const {
  return format().has_scales ? static_cast<std::int64_t>(rvvgemm::groups_of(shape())) : 0;
}

double Problem::macs() const { return static_cast<double>(y_rows()) * static_cast<double>(n * k); }

double Problem::matrix_bytes() const {
  const auto blocks = static_cast<std::int64_t>(format().blocks(k) * format().block_bytes);
  return static_cast<double>(n * (blocks + groups() * (format().has_zero_points ? 5 : 4)));
}

double Problem::weight_bytes() const { return static_cast<double>(products()) * matrix_bytes(); }

double Problem::operand_bytes() const {
  return weight_bytes() +
         static_cast<double>(x_rows() * k) * static_cast<double>(type_info(x_type).bytes) +
         static_cast<double>(y_rows() * n) * static_cast<double>(type_info(y_type()).bytes);
}

Problem Problem::with_n(std::int64_t channels) const {
  Problem other = *this;
  other.n = channels;
  return other;
}

Problem Problem::with_m(std::int64_t rows) const {
  Problem other = *this;
  other.m = rows;
  return other;
}

std::span<const rvvgemm_product> Problem::routed() const {
  if (routing.is_dense()) {
    return {};
  }
  static std::mutex mutex;
  static std::map<std::pair<Routing, std::int64_t>, std::pair<Routes, std::vector<rvvgemm_product>>>
      known;
  const std::scoped_lock lock(mutex);
  if (!known.contains({routing, m})) {
    auto& [routes, items] = known.try_emplace({routing, m}, Routes(routing, m), 0).first->second;
    for (const auto& [own_x, own_y] : routes.experts) {
      items.push_back({nullptr, std::ssize(own_x), own_x.data(), own_y.data(), nullptr});
    }
  }
  return known.at({routing, m}).second;
}

std::int64_t Problem::products() const { return std::max<std::int64_t>(1, std::ssize(routed())); }

std::int64_t Problem::product_m() const { return (y_rows() + products() / 2) / products(); }

Problem Problem::one_product() const {
  Problem one = with_m(product_m());
  one.routing = {};
  return one;
}

void check_routing(const Problem& problem) {
  constexpr std::int64_t kMostRoutedRows = 1 << 20;
  if (!problem.routing.is_dense() && problem.m > kMostRoutedRows / problem.routing.chosen) {
    throw InputError("{}: the experts would get more than {} rows in all; give fewer tokens",
                     describe(problem), kMostRoutedRows);
  }
}

void check_problem(const Problem& problem) {
  check_routing(problem);
  if (const auto status = rvvgemm::check_shape(problem.shape()); status != RVVGEMM_OK) {
    throw InputError("{}: {}", describe(problem), rvvgemm_status_string(status));
  }
  if (!problem.format().x_types.has(problem.x_type)) {
    const auto takers =
        dtype_names([](const auto& one) { return one.x_types.has(RVVGEMM_TYPE_UINT8); });
    throw InputError("{}: only {} takes uint8 activations; choose from fp32, bf16, fp16",
                     describe(problem), joined(takers, ", "));
  }
  if (problem.act_order && !problem.format().takes_permutation) {
    throw InputError(
        "{}: act-order is for {} only", describe(problem),
        joined(dtype_names([](const auto& one) { return one.takes_permutation; }), ", "));
  }
}

std::string describe(const Problem& problem) {
  return fmt::format("M={} N={} K={} {}", problem.m, problem.n, problem.k,
                     describe_format(problem));
}

std::string group_text(std::int32_t group_size) {
  if (group_size == rvvgemm::kWholeChannel) {
    return " per-channel";
  }
  return group_size != 0 ? fmt::format(" g{}", group_size) : "";
}

std::string m_text(const Problem& problem) {
  return problem.routing.is_dense() ? std::to_string(problem.m)
                                    : fmt::format("{} ({} each)", problem.m, problem.product_m());
}

std::string describe_format(const Problem& problem) {
  std::string text = dtype_name(problem.dtype);
  text += group_text(problem.group_size);
  text += problem.act_order ? " act-order" : "";
  if (problem.x_type != problem.format().usual_x_type) {
    text += fmt::format(" x={}", type_info(problem.x_type).name);
  }
  if (!problem.routing.is_dense()) {
    text += fmt::format(" experts={}of{}", problem.routing.chosen, problem.routing.experts);
  }
  return text + (problem.cold ? "" : " warm");
}

Json routing_json(const Problem& problem) {
  const auto& [experts, chosen, own_rows] = problem.routing;
  return problem.routing.is_dense() ? Json()
                                    : Json{{"experts", experts},
                                           {"chosen", chosen},
                                           {"own_rows", own_rows},
                                           {"experts_read", problem.products()},
                                           {"mean_rows", problem.product_m()}};
}

Routing read_routing(const Field& field) {
  const RecordReader read{field};
  Routing routing;
  routing.experts = static_cast<std::int32_t>(field["experts"].integer(1, kMostExperts));
  routing.chosen = static_cast<std::int32_t>(field["chosen"].integer(1, routing.experts));
  read("own_rows", routing.own_rows);
  read.derived("experts_read", 0);
  read.derived("mean_rows", 0);
  return routing;
}

Json problem_json(const Problem& problem) {
  Json json = {{"m", problem.m},
               {"n", problem.n},
               {"k", problem.k},
               {"dtype", dtype_name(problem.dtype)},
               {"activations", type_info(problem.x_type).name},
               {"group_size", problem.group_size},
               {"act_order", problem.act_order},
               {"bias", problem.bias},
               {"cache", problem.cold ? "cold" : "warm"}};
  if (!problem.routing.is_dense()) {
    json["routing"] = routing_json(problem);
  }
  return json;
}

// Only the sizes and the dtype are required.
Problem read_problem(const Field& field) {
  Problem problem;
  problem.m = field["m"].integer(1, rvvgemm::kMaxSize);
  problem.n = field["n"].integer(1, rvvgemm::kMaxSize);
  problem.k = field["k"].integer(1, rvvgemm::kMaxSize);
  problem.dtype = parse_dtype("dtype in " + field.place(), field["dtype"].text());
  problem.x_type = problem.format().usual_x_type;
  problem.group_size = problem.format().usual_group_size();
  if (const auto activations = field.find("activations")) {
    problem.x_type = parse_activations("activations in " + field.place(), activations->text());
  }
  const RecordReader read{field};
  read("group_size", problem.group_size);
  read("act_order", problem.act_order);
  read("bias", problem.bias);
  if (const auto cache = field.find("cache")) {
    problem.cold = choose("cache in " + field.place(), cache->text(), {"warm", "cold"}) == 1;
  }
  if (const auto routing = field.find("routing")) {
    problem.routing = read_routing(*routing);
  }
  try {
    check_problem(problem);
  } catch (const InputError& error) {
    throw InputError("{}: {}", field.place(), error.what());
  }
  return problem;
}

std::vector<std::string> dtype_names(bool (*wanted)(const rvvgemm::WeightFormat&)) {
  std::vector<std::string> names;
  for (rvvgemm_dtype id = 0; const auto* format = rvvgemm::find_format(id); ++id) {
    if (wanted == nullptr || wanted(*format)) {
      names.emplace_back(format->name);
    }
  }
  return names;
}

rvvgemm_dtype parse_dtype(std::string_view what, std::string_view text) {
  // Other tools' names. They are not accepted, since `int8` and `q4` each mean several formats.
  static const std::map<std::string, std::string> kNearest{
      {"float32", "fp32"}, {"f32", "fp32"},  {"bfloat16", "bf16"}, {"float16", "fp16"},
      {"f16", "fp16"},     {"half", "fp16"}, {"int8", "w8a8"},     {"i8", "w8a8"},
      {"q8", "w8a8"},      {"int4", "w4a8"}, {"i4", "w4a8"},       {"q4", "w4a8"}};
  if (const auto nearest = kNearest.find(lower_case(text)); nearest != kNearest.end()) {
    throw InputError("unknown {} \"{}\" (did you mean {}?); choose from {}", what, text,
                     nearest->second, joined(dtype_names(), ", "));
  }
  return static_cast<rvvgemm_dtype>(choose(what, text, dtype_names()));
}

rvvgemm_type parse_activations(std::string_view what, std::string_view text) {
  constexpr std::array<rvvgemm_type, 4> kTypes{RVVGEMM_TYPE_FP32, RVVGEMM_TYPE_BF16,
                                               RVVGEMM_TYPE_FP16, RVVGEMM_TYPE_UINT8};
  return kTypes.at(choose(what, text, {"fp32", "bf16", "fp16", "uint8"}));
}

}  // namespace rvvtune
