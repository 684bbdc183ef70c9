#include "models/encodings.h"

#include <bit>

#include "formats/geometry.h"
#include "input/error.h"

namespace rvvtune {
namespace {

constexpr std::int64_t kWordBits = 32;

// The last two sizes of a tensor, and how many such matrices it has; all 0 if it is no matrix.
struct Sizes {
  std::int64_t rows = 0;
  std::int64_t columns = 0;
  std::int64_t copies = 0;
  std::string type = {};

  explicit operator bool() const { return rows != 0 && columns != 0 && copies != 0; }
};

Sizes sizes_of(const Linear& linear, const std::string& part) {
  const auto found = linear.tensors.find(part);
  if (found == linear.tensors.end()) {
    return {};
  }
  std::vector<std::int64_t> shape = found->second.shape;
  if (part == "blocks" && shape.size() > 2) {  // MXFP4, whose rows are cut into blocks
    shape.pop_back();
  }
  if (shape.size() != 2 && shape.size() != 3) {
    return {};
  }
  return {shape[shape.size() - 2], shape.back(), shape.size() == 3 ? shape[0] : 1,
          found->second.type};
}

// Integers, whose scales come in `groups` for each channel.
void set_integers(StoredMatrix& matrix, Scheme scheme, std::int64_t groups, Encoding encoding) {
  const std::int64_t least_size = (matrix.linear.k + groups - 1) / groups;
  scheme.group_size =
      groups == 1 ? rvvgemm::kWholeChannel
                  : static_cast<std::int64_t>(std::bit_ceil(
                        static_cast<std::uint64_t>(std::min(least_size, rvvgemm::kMaxSize))));
  matrix.type = fmt::format("int{}", scheme.bits);
  matrix.type += groups == 1 ? "" : fmt::format(" in groups of {}", scheme.group_size);
  if (const std::optional<Storage> storage = storage_for(scheme)) {
    matrix.has_kernel = true;
    matrix.linear.storage = *storage;
    matrix.linear.encoding =
        scheme.bits == 4 || encoding == Encoding::int8 ? encoding : Encoding::unreadable;
  }
}

// GPTQ packs the words of qweight along K, and AWQ along N. Both pack qzeros along N.
void set_gptq_or_awq(StoredMatrix& matrix, const std::optional<Scheme>& given) {
  Linear& linear = matrix.linear;
  const Sizes words = sizes_of(linear, "qweight");
  const Sizes scales = sizes_of(linear, "scales");
  Scheme scheme = given.value_or(Scheme{.method = "", .zero_points = true});
  scheme.bits = kWordBits * sizes_of(linear, "qzeros").columns / scales.columns;
  if (scheme.bits != 0) {
    const bool gptq = words.columns == scales.columns;
    linear.n = scales.columns;
    linear.k = gptq ? words.rows * kWordBits / scheme.bits : words.rows;
    scheme.act_order &= linear.tensors.contains("g_idx");
    const Encoding own = scheme.zeros_as_they_are ? Encoding::gptq_v2 : Encoding::gptq;
    set_integers(matrix, scheme, scales.rows, gptq ? own : Encoding::awq);
  }
}

// compressed-tensors and MLX pack each row into words. MLX adds a float to each group, which none
// of our kernels takes.
void set_packed_rows(StoredMatrix& matrix, Scheme scheme, const Sizes& scales) {
  Linear& linear = matrix.linear;
  const std::int64_t row_bits = linear.k * kWordBits;
  linear.k = scheme.group_size > 0 ? std::min(scales.columns, rvvgemm::kMaxSize) * scheme.group_size
                                   : row_bits / std::max<std::int64_t>(1, scheme.bits);
  scheme.bits = row_bits / std::max<std::int64_t>(1, linear.k);
  const bool readable = linear.tensors.contains("weight_packed") && !scheme.act_order;
  set_integers(matrix, scheme, scales.columns,
               readable ? Encoding::packed_rows : Encoding::unreadable);
}

}  // namespace

std::optional<StoredMatrix> matrix_of(std::map<std::string, Tensor> tensors,
                                      const std::optional<Scheme>& scheme) {
  StoredMatrix matrix;
  Linear& linear = matrix.linear;
  linear.tensors = std::move(tensors);
  Sizes main;
  for (const char* part : {"weight", "qweight", "weight_packed", "blocks"}) {
    main = main ? main : sizes_of(linear, part);
  }
  if (!main) {
    return std::nullopt;
  }
  for (const auto& [part, tensor] : linear.tensors) {
    matrix.bytes += static_cast<double>(tensor.bytes);
  }
  linear.n = main.rows;
  linear.k = main.columns;
  linear.copies = linear.calls = main.copies;
  linear.bias = linear.tensors.contains("bias");
  matrix.type = linear.tensors.contains("blocks") ? "mxfp4" : main.type;

  const Sizes scales =
      sizes_of(linear, linear.tensors.contains("scales") ? "scales" : "weight_scale");
  const bool words = main.type.ends_with("int32");
  if (words && scales && linear.tensors.contains("qweight")) {
    set_gptq_or_awq(matrix, scheme);
  } else if (words && scales && scheme && scheme->bits != 0) {
    set_packed_rows(matrix, *scheme, scales);
  } else if (main.type == "int8") {
    set_integers(matrix, {.method = "", .bits = 8}, scales ? scales.columns : 1,
                 scales.rows == main.rows ? Encoding::int8 : Encoding::unreadable);
  }
  for (rvvgemm_dtype id = 0; const auto* format = rvvgemm::find_format(id); ++id) {
    if (main.type == format->name && !format->has_scales && linear.tensors.contains("weight")) {
      matrix.has_kernel = true;
      linear.storage = {id};
      linear.encoding = Encoding::plain;
    }
  }
  return matrix;
}

}  // namespace rvvtune
