// All that the library and the tool know of a weight format. Each has a file in this folder.
#pragma once

#include <algorithm>
#include <span>

#include "cpu/rounding.h"
#include "formats/elements.h"

namespace rvvgemm {

using Status = rvvgemm_status;
using Shape = rvvgemm_shape;
using Layout = rvvgemm_layout;
using Schedule = rvvgemm_schedule;
using Weight = rvvgemm_weight;

inline constexpr std::int64_t kMaxSize = std::int64_t{1} << 28;  // of M, N, K and a stride
inline constexpr int kWholeChannel = -1;                         // as a group size

// Kernels take longer groups than this as several, which share the weights' scale.
inline constexpr int kMaxGroupSize = 128;

// An unpacked weight, with what the public struct has no room for.
struct Source : rvvgemm_source {
  const std::uint8_t* zero_points = nullptr;  // [N, groups]
};

// Float activations become integers within +-127, with a scale for each WeightFormat::group_k
// values, or for the row if that is 0. A scale is the largest magnitude over 127.
inline constexpr float kLargestLevel = 127.0F;

// The least that such a scale may be, and the least that the values are divided by. By default
// there is only the limit below which a float has no reciprocal.
struct ScaleFloors {
  float scale = 0;
  float divisor = 0x1p-126F;
};

inline constexpr ScaleFloors kSglangRowFloors{1e-7F / kLargestLevel, 1e-9F};
inline constexpr ScaleFloors kSglangGroupFloors{1e-8F, 1e-8F};

// How SGLang's own kernel for a format tiles a batch.
struct SglangTiling {
  int tile_rows;
  int lmul;
  int unroll;
  bool whole_panels;  // its threads split panels, and not pairs of a row tile and a panel
};

// A float inside one of GGUF's blocks, which starts at `byte`.
struct Factor {
  // A power of two is one byte: its exponent plus kExponentBias.
  enum class Type : std::uint8_t { none, fp16, power_of_two };
  static constexpr int kExponentBias = 128;

  Type type = Type::none;
  std::size_t byte = 0;
};

struct PanelJob;
struct RowJob;

struct WeightFormat {
  const char* name;
  rvvgemm_dtype id;

  // A block is the least run of one channel's weights that takes whole bytes. A source row is
  // blocks, and a packed row is one block of each channel of a panel.
  rvvgemm_type stored;
  std::size_t block_k = 1;  // a power of two
  std::size_t block_bytes = type_info(stored).bytes;
  Types source_types = Types().with(stored);

  bool has_scales = false;  // FP32, beside the blocks: one for each group, or else for the channel
  std::span<const int> group_sizes = {};
  bool has_zero_points = false;               // packed, they open each group_k rows of a panel
  std::array<Factor, 2> factors = {};         // of one of GGUF's blocks: its scale and its min
  std::span<const std::uint8_t> flips = {};   // the bits that packing inverts in such a block
  std::span<const std::uint8_t> planes = {};  // where each of its bytes goes
  bool takes_permutation = false;
  bool takes_transposed = false;
  std::int64_t max_k = kMaxSize;

  Types x_types = kFloatTypes;
  rvvgemm_type usual_x_type = RVVGEMM_TYPE_BF16;
  bool quantizes_x = false;

  // What FORMAT_SGLANG adds: bytes before each group, and bytes for each channel after a panel.
  std::size_t sglang_group_header = 0;
  std::size_t sglang_tail = 0;
  SglangTiling (*sglang_tiling)(int m) = nullptr;  // null if SGLang has no such kernel

  void (*pack_panel)(const PanelJob& job) = nullptr;

  // The value of weight [n][k] of an unpacked source, scale included. Kernels are checked by it.
  double (*decode)(const Shape& shape, const Source& source, std::size_t n,
                   std::size_t k) = nullptr;

  void (*quantize_row)(const RowJob& job) = nullptr;  // null if we have no quantiser for it

  [[nodiscard]] int usual_group_size() const { return group_sizes.empty() ? 0 : kMaxGroupSize; }
  // The values of k that share a scale of the activations, and whose integer sum is exact.
  [[nodiscard]] int group_k(const Shape& shape) const {
    if (in_planes()) {
      return static_cast<int>(block_k);
    }
    return shape.group_size == kWholeChannel ? kMaxGroupSize
                                             : std::min(shape.group_size, kMaxGroupSize);
  }
  // GGUF's blocks are packed in planes (blocks.h).
  [[nodiscard]] bool in_planes() const { return stored == RVVGEMM_TYPE_BLOCKS; }
  // In a packed row, from a channel to the next.
  [[nodiscard]] std::size_t lane_bytes() const { return in_planes() ? 1 : block_bytes; }
  // Every K is a multiple of this.
  [[nodiscard]] int k_unit() const { return in_planes() ? static_cast<int>(block_k) : 1; }
  [[nodiscard]] double bytes_a_weight() const {
    return static_cast<double>(block_bytes) / static_cast<double>(block_k);
  }
  [[nodiscard]] std::size_t blocks(std::int64_t k) const {
    return ceil_div(static_cast<std::size_t>(k), block_k);
  }
  // Of a source row, in the unit of rvvgemm_source's stride.
  [[nodiscard]] std::int64_t row_elements(std::int64_t k) const {
    return static_cast<std::int64_t>(blocks(k) * block_bytes / type_info(stored).bytes);
  }
  // Every K tile is a multiple of this.
  [[nodiscard]] int kb_unit(const Shape& shape) const {
    return std::max({8, group_k(shape), static_cast<int>(block_k)});
  }
};

constexpr bool same_shape(const Shape& a, const Shape& b) {
  return a.n == b.n && a.k == b.k && a.dtype == b.dtype && a.group_size == b.group_size;
}

// Of a channel; 1 if it has none.
constexpr std::size_t groups_of(const Shape& shape) {
  return shape.group_size <= 0 ? 1 : static_cast<std::size_t>((shape.k - 1) / shape.group_size + 1);
}

constexpr std::size_t group_at(const Shape& shape, std::size_t k) {
  return shape.group_size <= 0 ? 0 : k / static_cast<std::size_t>(shape.group_size);
}

inline constexpr rvvgemm_dtype kMostFormats = 32;

// Null for an unknown ID. IDs count up from 0 without a gap.
const WeightFormat* find_format(rvvgemm_dtype id);

inline const WeightFormat& format_of(rvvgemm_dtype known_id) { return *find_format(known_id); }

}  // namespace rvvgemm
