#include "models/encodings.h"

#include <bit>

#include "formats/geometry.h"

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
  if (part == "blocks" && shape.size() > 2) {  // MXFP4, whose rows are cut into blocks of nibbles
    const std::int64_t block_bytes = shape.back();
    shape.pop_back();
    shape.back() *= found->second.bytes == 0 ? 0 : 2 * block_bytes;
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
  const auto fits = [&](std::int64_t size) {
    return size > 0 && (matrix.linear.k + size - 1) / size == groups;
  };
  if (groups == 1) {
    scheme.group_size = rvvgemm::kWholeChannel;
  } else if (!fits(scheme.group_size)) {
    const auto usual =
        static_cast<std::int64_t>(std::bit_ceil(static_cast<std::uint64_t>(least_size)));
    scheme.group_size = fits(usual) ? usual : least_size;
  }
  matrix.type = fmt::format("int{}", scheme.bits);
  matrix.type += groups == 1 ? "" : fmt::format(" in groups of {}", scheme.group_size);
  if (const std::optional<Storage> storage = storage_for(scheme)) {
    matrix.has_kernel = true;
    matrix.linear.storage = *storage;
    matrix.linear.encoding =
        scheme.bits == 4 || encoding == Encoding::int8 ? encoding : Encoding::unreadable;
  }
}

// GPTQ packs the words of qweight along K, and AWQ along N. Both pack qzeros along N. AWQ's GEMV
// has a row of each tensor for each channel. These three give false for shapes that are none of
// theirs.
bool set_gptq_or_awq(StoredMatrix& matrix, const std::optional<Scheme>& given) {
  Linear& linear = matrix.linear;
  const Sizes words = sizes_of(linear, "qweight");
  const Sizes scales = sizes_of(linear, "scales");
  const Sizes zeros = sizes_of(linear, "qzeros");
  Scheme scheme = given.value_or(Scheme{.method = "", .zero_points = true});
  scheme.bits = kWordBits * zeros.columns / scales.columns;
  if (scheme.bits == 0 || zeros.rows != scales.rows || !zeros.type.ends_with("int32")) {
    return false;
  }
  if (scheme.awq_gemv) {
    linear.k = words.columns * kWordBits / scheme.bits;
    const std::int64_t groups = scheme.group_size > 0 ? linear.k / scheme.group_size : 1;
    if (scales.rows != words.rows || groups == 0 || groups > scales.columns) {
      return false;
    }
    set_integers(matrix, scheme, groups, Encoding::awq_gemv);
    return true;
  }
  const bool gptq = words.columns == scales.columns;
  linear.n = scales.columns;
  linear.k = gptq ? words.rows * kWordBits / scheme.bits : words.rows;
  scheme.act_order &= linear.tensors.contains("g_idx");
  const Encoding own = scheme.zeros_as_they_are ? Encoding::gptq_v2 : Encoding::gptq;
  set_integers(matrix, scheme, scales.rows, gptq ? own : Encoding::awq);
  return gptq ? scheme.method != "awq" : words.columns == zeros.columns;
}

// compressed-tensors and MLX pack each row into words. MLX adds a float to each group, which none
// of our kernels takes.
bool set_packed_rows(StoredMatrix& matrix, Scheme scheme, const Sizes& scales) {
  Linear& linear = matrix.linear;
  const std::int64_t row_bits = linear.k * kWordBits;
  linear.k = scheme.group_size > 0 ? std::min(scales.columns, rvvgemm::kMaxSize) * scheme.group_size
                                   : row_bits / std::max<std::int64_t>(1, scheme.bits);
  const bool floats = scheme.bits == 0;
  scheme.bits = row_bits / std::max<std::int64_t>(1, linear.k);
  const bool readable = linear.tensors.contains("weight_packed") && !scheme.act_order;
  set_integers(matrix, scheme, scales.columns,
               readable ? Encoding::packed_rows : Encoding::unreadable);
  return !floats && scales.rows == linear.n && scheme.bits * linear.k == row_bits;
}

bool set_int8(StoredMatrix& matrix, const Sizes& scales) {
  const Linear& linear = matrix.linear;
  const bool readable = scales.rows == linear.n && linear.tensors.contains("weight_scale") &&
                        !linear.tensors.contains("weight_zero_point");
  set_integers(matrix, {.method = "", .bits = 8}, scales ? scales.columns : 1,
               readable ? Encoding::int8 : Encoding::unreadable);
  return linear.tensors.contains("weight");
}

}  // namespace

void StoredMatrix::forget_sizes() {
  const Tensor& largest = std::ranges::max_element(linear.tensors, {}, [](const auto& one) {
                            return one.second.bytes;
                          })->second;
  type = largest.type + " in an unknown layout";
  has_kernel = false;
  linear.n = linear.k = 0;
  linear.encoding = Encoding::unreadable;
}

StoredMatrix matrix_of(std::map<std::string, Tensor> tensors, const std::optional<Scheme>& scheme) {
  StoredMatrix matrix;
  Linear& linear = matrix.linear;
  linear.tensors = std::move(tensors);
  for (const auto& [part, tensor] : linear.tensors) {
    matrix.bytes += static_cast<double>(tensor.bytes);
  }
  Sizes main;
  for (const char* part : kMainParts) {
    main = main ? main : sizes_of(linear, part);
  }
  linear.n = main.rows;
  linear.k = main.columns;
  linear.copies = std::max<std::int64_t>(1, main.copies);
  linear.bias = linear.tensors.contains("bias");
  matrix.type = linear.tensors.contains("blocks") ? "mxfp4" : main.type;

  const Sizes scales =
      sizes_of(linear, linear.tensors.contains("scales") ? "scales" : "weight_scale");
  bool known = main && main.columns > 1;  // bitsandbytes keeps a whole matrix in one column
  if (known && main.type.ends_with("int32")) {
    known = scales && (linear.tensors.contains("qweight")
                           ? set_gptq_or_awq(matrix, scheme)
                           : scheme && set_packed_rows(matrix, *scheme, scales));
  } else if (known && main.type == "int8") {
    known = set_int8(matrix, scales);
  } else if (known) {
    known = linear.tensors.contains("blocks") ||
            (sizes_of(linear, "weight") && main.type.find("int") == std::string::npos);
  }
  for (rvvgemm_dtype id = 0; const auto* format = rvvgemm::find_format(id); ++id) {
    const bool plain = static_cast<bool>(sizes_of(linear, "weight"));
    if (matrix.type == format->name && !format->has_scales &&
        (plain || (linear.tensors.contains("blocks") && linear.k % format->k_unit() == 0))) {
      matrix.has_kernel = true;
      linear.storage = {id};
      linear.encoding = plain ? Encoding::plain : Encoding::unreadable;
    }
  }
  if (!known) {
    matrix.forget_sizes();
  }
  return matrix;
}

}  // namespace rvvtune
