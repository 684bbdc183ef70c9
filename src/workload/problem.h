// What is timed. Two results are comparable when their problems are equal.
#pragma once

#include <tuple>

#include "formats/format.h"
#include "input/field.h"
#include "models/routing.h"

namespace rvvtune {

// What a tuning header has one layout for.
using WeightKey = std::tuple<rvvgemm_dtype, std::int32_t, std::int64_t, std::int64_t>;

// With routing it is one call for all the experts of a block, each of N x K, and M counts tokens.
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
  Routing routing = {};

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
  [[nodiscard]] double matrix_bytes() const;   // of one weight, scales included
  [[nodiscard]] double weight_bytes() const;   // of all that the call reads
  [[nodiscard]] double operand_bytes() const;  // those, X and Y, each once
  [[nodiscard]] Problem with_n(std::int64_t channels) const;
  [[nodiscard]] Problem with_m(std::int64_t rows) const;

  [[nodiscard]] std::int64_t x_rows() const { return routing.x_rows(m); }
  [[nodiscard]] std::int64_t y_rows() const { return routing.y_rows(m); }

  // The experts that get any rows, without their weights; none if it is dense. They stay valid.
  [[nodiscard]] std::span<const rvvgemm_product> routed() const;
  [[nodiscard]] std::int64_t products() const;

  // The mean rows of its products, by which the library looks a schedule up.
  [[nodiscard]] std::int64_t product_m() const;
  [[nodiscard]] Problem one_product() const;  // a dense problem with so many
};

// Throws InputError if the library would refuse it.
void check_problem(const Problem& problem);

// Throws InputError if it has too many tokens to route. check_problem includes this.
void check_routing(const Problem& problem);

// Such as "M=64 N=2048 K=1536 w4a8 g128".
std::string describe(const Problem& problem);

// Such as " g128", to follow a dtype.
std::string group_text(std::int32_t group_size);

// M, and for experts the rows of each, such as "64 (4 each)".
std::string m_text(const Problem& problem);

// The dtype and whatever else is unusual, such as "w4a8 g128 act-order".
std::string describe_format(const Problem& problem);

// With what follows from it for so many tokens. Null for a dense layer.
Json routing_json(const Problem& problem);
Routing read_routing(const Field& field);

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
