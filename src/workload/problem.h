// What is timed. Two results are comparable when their problems are equal.
#pragma once

#include <tuple>

#include "formats/format.h"
#include "input/field.h"

namespace rvvtune {

// What a tuning header has one layout for.
using WeightKey = std::tuple<rvvgemm_dtype, std::int32_t, std::int64_t, std::int64_t>;

struct Problem {
  std::int64_t m = 1;
  std::int64_t n = 1;
  std::int64_t k = 1;
  rvvgemm_dtype dtype = RVVGEMM_BF16;
  rvvgemm_type x_type = RVVGEMM_TYPE_BF16;
  std::int32_t group_size = 0;
  bool act_order = false;
  bool bias = false;
  bool cold = true;  // the weights are in no cache when a call starts

  auto operator<=>(const Problem&) const = default;

  [[nodiscard]] rvvgemm_shape shape() const { return {dtype, group_size, n, k}; }
  [[nodiscard]] const rvvgemm::WeightFormat& format() const { return rvvgemm::format_of(dtype); }
  [[nodiscard]] WeightKey weight_key() const { return {dtype, group_size, n, k}; }
  [[nodiscard]] bool same_weight(const Problem& other) const {
    return weight_key() == other.weight_key();
  }
  [[nodiscard]] rvvgemm_type y_type() const;  // the activations', or BF16 if they come quantised
  [[nodiscard]] std::int64_t groups() const;  // scales in a channel
  [[nodiscard]] bool has_sglang_kernel() const { return format().sglang_tiling != nullptr; }
  [[nodiscard]] double macs() const;
  [[nodiscard]] double weight_bytes() const;   // scales included
  [[nodiscard]] double operand_bytes() const;  // the weight, X and Y, each once
  [[nodiscard]] Problem with_n(std::int64_t channels) const;
  [[nodiscard]] Problem with_m(std::int64_t rows) const;
};

// Throws InputError if the library would refuse it.
void check_problem(const Problem& problem);

// Such as "M=64 N=2048 K=1536 w4a8 g128".
std::string describe(const Problem& problem);

// Such as " g128", to follow a dtype.
std::string group_text(std::int32_t group_size);

// The dtype and whatever else is unusual, such as "w4a8 g128 act-order".
std::string describe_format(const Problem& problem);

Json problem_json(const Problem& problem);
Problem read_problem(const Field& field);

template <class Io>
void fields(Io& io, Problem& problem) {
  io.by(problem, read_problem, problem_json);
}

inline std::string dtype_name(rvvgemm_dtype dtype) { return rvvgemm::format_of(dtype).name; }

// Of all formats by ID, or of those for which `wanted` holds.
std::vector<std::string> dtype_names(bool (*wanted)(const rvvgemm::WeightFormat&) = nullptr);
rvvgemm_dtype parse_dtype(std::string_view what, std::string_view text);
rvvgemm_type parse_activations(std::string_view what, std::string_view text);

}  // namespace rvvtune
