// What GGUF's block formats have in common. Each has a header that says where a block's bits lie,
// from which its packing and all its kernels are made.
//
// A packed row holds one block of each channel of a panel. Its plane j is byte j of them all.
//
//   | plane 0: n0 n1 .. n63 | plane 1: n0 n1 .. n63 | .. | plane 17 |     for Q4_0
//
// So a vector load gets the same k of many channels, and the size is that in the file. A weight's
// integer is called its level. Where the file has it unsigned, packing inverts its top bit, which
// makes it the two's complement of the level less half its range.
#pragma once

#include "formats/packing.h"
#include "formats/quantizing.h"

namespace rvvgemm {

// `width` bits of a byte of the block, from bit `shift` up.
struct Field {
  std::size_t byte = 0;
  std::size_t shift = 0;
  std::size_t width = 0;
};

// A number whose bits lie in one field, or in two.
struct Bits {
  Field low;
  Field high = {};
};

// What most blocks leave unsaid. Each also has:
//   kK, kBytes    its weights and bytes
//   kScales       the bytes at which its FP16 scales start; the first is `d`
//   level(k)      the Bits of weight k
//   value(block, k)
struct BlockBase {
  static constexpr bool kSignedInFile = false;
  static constexpr bool kHasMins = false;       // as in Q4_K
  static constexpr std::size_t kSubScaleK = 0;  // weights that share an int8 scale, as in Q6_K
};

// The unsigned value of `bits`. `byte_at(j)` gives byte j of the block.
template <class ByteAt>
[[gnu::always_inline]] inline int number_in(const Bits& bits, const ByteAt& byte_at) {
  const auto of = [&](const Field& field) {
    return field.width == 0 ? 0 : byte_at(field.byte) >> field.shift & ((1 << field.width) - 1);
  };
  return of(bits.low) | of(bits.high) << bits.low.width;
}

// A block as it is in the file.
struct FileBlock {
  const std::uint8_t* bytes;

  [[nodiscard]] int number(const Bits& bits) const {
    return number_in(bits, [this](std::size_t byte) { return int{bytes[byte]}; });
  }
  [[nodiscard]] double half(std::size_t byte) const {
    return element_value(bytes + byte, RVVGEMM_TYPE_FP16, 0);
  }
  [[nodiscard]] double int8(std::size_t byte) const {
    return element_value(bytes, RVVGEMM_TYPE_INT8, byte);
  }
};

// The bits that packing inverts in a run of blocks.
template <class Block, std::size_t Blocks>
inline constexpr auto kFlips = [] {
  std::array<std::uint8_t, Blocks * Block::kBytes> flips{};
  for (std::size_t k = 0; k < Blocks * Block::kK && !Block::kSignedInFile; ++k) {
    const Bits bits = Block::level(k % Block::kK);
    const Field top = bits.high.width != 0 ? bits.high : bits.low;
    flips.at(k / Block::kK * Block::kBytes + top.byte) |=
        static_cast<std::uint8_t>(1U << (top.shift + top.width - 1));
  }
  return flips;
}();

template <class Block>
void pack_blocks(const PanelJob& job) {
  // About 256 planes stay in L1 while they are written.
  static constexpr std::size_t kBlocksAtOnce = 256 / Block::kBytes;
  const TransposeFn transpose = job.routines.transpose(RVVGEMM_TYPE_BLOCKS, RVVGEMM_TYPE_BLOCKS);
  for (std::size_t row = 0; row < job.geometry.rows; row += kBlocksAtOnce) {
    transpose({job.in + row * Block::kBytes, job.in_stride, job.channels,
               std::min(kBlocksAtOnce, job.geometry.rows - row) * Block::kBytes,
               job.out + row * job.geometry.row_stride,
               static_cast<std::size_t>(job.layout.block_n), kFlips<Block, kBlocksAtOnce>.data()});
  }
}

template <class Block>
double decode_block(const Shape& /*shape*/, const Source& source, std::size_t n, std::size_t k) {
  const auto* const row =
      static_cast<const std::uint8_t*>(source.data) + n * static_cast<std::size_t>(source.stride);
  return Block::value({row + k / Block::kK * Block::kBytes}, k % Block::kK);
}

// Each FP32 step is that of ggml's reference quantiser, so the bytes are the same. Where levels are
// unsigned, the weight of the largest magnitude gets level 0, whatever its sign.
template <class Block>
void quantize_blocks(const RowJob& job) {
  constexpr int kHalf = 1 << (Block::level(0).low.width + Block::level(0).high.width - 1);
  std::byte* block = job.out;
  for (std::size_t first = 0; first < job.k(); first += Block::kK, block += Block::kBytes) {
    const float extreme = job.extreme(first, first + Block::kK);
    const float scale = Block::kSignedInFile ? std::abs(extreme) / (kHalf - 1) : extreme / -kHalf;
    const float inverse = scale == 0 ? 0 : 1 / scale;
    store_element(block + Block::kScales[0], RVVGEMM_TYPE_FP16, 0, scale);
    for (std::size_t k = 0; k < Block::kK && std::isfinite(inverse); ++k) {
      const float scaled = job.weight(first + k) * inverse;
      int level = Block::kSignedInFile
                      ? static_cast<int>(scaled + std::copysign(0.5, scaled))
                      : std::min(2 * kHalf - 1, static_cast<int>(scaled + (kHalf + 0.5F)));
      for (const Field& field : {Block::level(k).low, Block::level(k).high}) {
        block[field.byte] |=
            static_cast<std::byte>((level & ((1 << field.width) - 1)) << field.shift);
        level >>= static_cast<int>(field.width);
      }
    }
  }
}

// llama.cpp passes FP32 activations.
template <class Block>
consteval WeightFormat block_format(const char* name, rvvgemm_dtype id,
                                    void (*quantize_row)(const RowJob&) = nullptr) {
  return {.name = name,
          .id = id,
          .stored = RVVGEMM_TYPE_BLOCKS,
          .block_k = Block::kK,
          .block_bytes = Block::kBytes,
          .block_scales = Block::kScales,
          .flips = kFlips<Block, 1>,
          .usual_x_type = RVVGEMM_TYPE_FP32,
          .quantizes_x = true,
          .pack_panel = pack_blocks<Block>,
          .decode = decode_block<Block>,
          .quantize_row = quantize_row};
}

}  // namespace rvvgemm
