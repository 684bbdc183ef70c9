#include "workload/problem.h"

#include <map>

#include "dtype.h"
#include "input/error.h"
#include "input/words.h"
#include "layout.h"

namespace rvvtune {

using rvvgemm::dtype_info;
using rvvgemm::type_info;

rvvgemm_type Problem::y_type() const {
  return x_type == RVVGEMM_TYPE_UINT8 ? RVVGEMM_TYPE_BF16 : x_type;
}

std::int64_t Problem::groups() const {
  if (!dtype_info(dtype).quantized) {
    return 0;
  }
  return group_size == 0 ? 1 : (k + group_size - 1) / group_size;
}

double Problem::macs() const { return static_cast<double>(m) * static_cast<double>(n * k); }

double Problem::weight_bytes() const {
  const auto per_row = static_cast<std::int64_t>(dtype_info(dtype).k_per_row);
  const auto element = static_cast<std::int64_t>(type_info(dtype_info(dtype).stored).bytes);
  const std::int64_t channel = (k + per_row - 1) / per_row * element + groups() * 4;
  return static_cast<double>(n * channel);
}

double Problem::operand_bytes() const {
  return weight_bytes() +
         static_cast<double>(m * k) * static_cast<double>(type_info(x_type).bytes) +
         static_cast<double>(m * n) * static_cast<double>(type_info(y_type()).bytes);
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

void check_problem(const Problem& problem) {
  if (const auto status = rvvgemm::check_shape(problem.shape()); status != RVVGEMM_OK) {
    throw InputError("{}: {}", describe(problem), rvvgemm_status_string(status));
  }
  if (!rvvgemm::takes(problem.dtype, problem.x_type)) {
    throw InputError("{}: only w8a8 takes uint8 activations; choose from fp32, bf16, fp16",
                     describe(problem));
  }
  if (problem.act_order && !dtype_info(problem.dtype).grouped) {
    throw InputError("{}: act-order is for w4a8 only", describe(problem));
  }
}

std::string describe(const Problem& problem) {
  return fmt::format("M={} N={} K={} {}", problem.m, problem.n, problem.k,
                     describe_format(problem));
}

std::string describe_format(const Problem& problem) {
  std::string text = dtype_info(problem.dtype).name;
  text += problem.group_size != 0 ? fmt::format(" g{}", problem.group_size) : "";
  text += problem.act_order ? " act-order" : "";
  if (problem.x_type != usual_activations(problem.dtype)) {
    text += fmt::format(" x={}", type_info(problem.x_type).name);
  }
  return text + (problem.cold ? "" : " warm");
}

Json problem_json(const Problem& problem) {
  return {{"m", problem.m},
          {"n", problem.n},
          {"k", problem.k},
          {"dtype", dtype_info(problem.dtype).name},
          {"activations", type_info(problem.x_type).name},
          {"group_size", problem.group_size},
          {"act_order", problem.act_order},
          {"bias", problem.bias},
          {"cache", problem.cold ? "cold" : "warm"}};
}

// Only the sizes and the dtype are required.
Problem read_problem(const Field& field) {
  constexpr std::int32_t kUsualGroupSize = 128;
  Problem problem;
  problem.m = field["m"].integer(1, rvvgemm::kMaxSize);
  problem.n = field["n"].integer(1, rvvgemm::kMaxSize);
  problem.k = field["k"].integer(1, rvvgemm::kMaxSize);
  problem.dtype = parse_dtype("dtype in " + field.place(), field["dtype"].text());
  problem.x_type = usual_activations(problem.dtype);
  problem.group_size = dtype_info(problem.dtype).grouped ? kUsualGroupSize : 0;
  if (const auto activations = field.find("activations")) {
    problem.x_type = parse_activations("activations in " + field.place(), activations->text());
  }
  if (const auto group_size = field.find("group_size")) {
    problem.group_size = static_cast<std::int32_t>(group_size->integer(0, kUsualGroupSize));
  }
  if (const auto act_order = field.find("act_order")) {
    problem.act_order = act_order->boolean();
  }
  if (const auto bias = field.find("bias")) {
    problem.bias = bias->boolean();
  }
  if (const auto cache = field.find("cache")) {
    problem.cold = choose("cache in " + field.place(), cache->text(), {"warm", "cold"}) == 1;
  }
  try {
    check_problem(problem);
  } catch (const InputError& error) {
    throw InputError("{}: {}", field.place(), error.what());
  }
  return problem;
}

std::vector<std::string> dtype_names() {
  std::vector<std::string> names;
  names.reserve(rvvgemm::kDtypes.size());
  for (const rvvgemm::DtypeInfo& dtype : rvvgemm::kDtypes) {
    names.emplace_back(dtype.name);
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
                     nearest->second, fmt::join(dtype_names(), ", "));
  }
  return static_cast<rvvgemm_dtype>(choose(what, text, dtype_names()));
}

rvvgemm_type parse_activations(std::string_view what, std::string_view text) {
  std::vector<rvvgemm_type> types;
  std::vector<std::string> names;
  for (rvvgemm_type type = 0; rvvgemm::indexes(type, rvvgemm::kTypes); ++type) {
    if (rvvgemm::takes(RVVGEMM_W8A8, type)) {
      types.push_back(type);
      names.emplace_back(type_info(type).name);
    }
  }
  return types[choose(what, text, names)];
}

rvvgemm_type usual_activations(rvvgemm_dtype dtype) {
  return dtype_info(dtype).quantized ? RVVGEMM_TYPE_BF16 : dtype_info(dtype).stored;
}

}  // namespace rvvtune
