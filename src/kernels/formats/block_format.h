// Makes a WeightFormat from the traits of a block.
#pragma once

#include "formats/blocks.h"
#include "formats/packing.h"
#include "formats/quantizing.h"

namespace rvvgemm {

// A block as it is in the file.
struct FileBlock {
  const std::uint8_t* bytes;

  // For a codebook, the index.
  [[nodiscard]] int number(const Bits& bits, Coding coding) const {
    const auto of = [this](const Field& field) {
      return bytes[field.byte] >> field.shift & ((1 << field.width) - 1);
    };
    const int stored = of(bits.low) | of(bits.high) << bits.low.width;
    if (coding == Coding::twos_complement) {
      return (stored ^ bits.half()) - bits.half();
    }
    return coding == Coding::centred ? stored - bits.half() : stored;
  }

  [[nodiscard]] double factor(const Factor& where) const {
    if (where.type == Factor::Type::power_of_two) {
      return std::ldexp(1.0, bytes[where.byte] - Factor::kExponentBias);
    }
    return where.type == Factor::Type::none
               ? 0
               : element_value(bytes + where.byte, RVVGEMM_TYPE_FP16, 0);
  }
};

// `Block` has the traits as in the file, here and in the quantiser.
template <class Block>
double decode_block(const Shape& /*shape*/, const Source& source, std::size_t n, std::size_t k) {
  const FileBlock block{static_cast<const std::uint8_t*>(source.data) +
                        n * static_cast<std::size_t>(source.stride) +
                        k / Block::kK * Block::kBytes};
  k %= Block::kK;
  const int level = block.number(Block::level(k), Block::kLevels);
  double scale = block.factor(Block::kScale);
  double min = Block::kMinSign * block.factor(Block::kMin);
  if constexpr (Block::kPartK != 0) {
    scale *= block.number(Block::sub_scale(k / Block::kPartK), Block::kSubScales);
    if constexpr (Block::kMin.type != Factor::Type::none) {
      min *= block.number(Block::sub_min(k / Block::kPartK), Coding::natural);
    }
  }
  return scale * (Block::kCodebook.empty() ? level
                                           : Block::kCodebook[static_cast<std::size_t>(level)]) +
         min;
}

// What packing does with each byte of a run of blocks. About 256 planes stay in L1 while they are
// written.
template <class Block>
struct PackedRun {
  using File = typename Block::File;
  static constexpr std::size_t kBlocks = 256 / Block::kBytes;

  std::array<std::uint8_t, kBlocks * Block::kBytes> flips{};
  std::array<std::uint8_t, kBlocks * Block::kBytes> planes{};

  consteval PackedRun() {
    for (std::size_t k = 0; k < Block::kK; ++k) {
      if (Block::kLevels == Coding::centred || Block::kBias != 0) {
        flip_top(File::level(k));
      }
      if constexpr (Block::kSubScales == Coding::centred) {
        flip_top(File::sub_scale(k / Block::kPartK));
      }
    }
    for (std::size_t byte = 0; byte < planes.size(); ++byte) {
      const std::size_t within = byte % Block::kBytes;
      flips.at(byte) = flips.at(within);
      planes.at(byte) = static_cast<std::uint8_t>(byte - within + Block::kOrder.planes[within]);
    }
  }

  constexpr void flip_top(const Bits& bits) {
    const Field top = bits.high.width != 0 ? bits.high : bits.low;
    flips.at(top.byte) |= static_cast<std::uint8_t>(1U << (top.shift + top.width - 1));
  }
};

template <class Block>
inline constexpr PackedRun<Block> kPackedRun{};

template <class Block>
void pack_blocks(const PanelJob& job) {
  constexpr std::size_t kBlocks = PackedRun<Block>::kBlocks;
  const TransposeFn transpose = job.routines.transpose(1);
  for (std::size_t row = 0; row < job.geometry.rows; row += kBlocks) {
    transpose({.in = job.in + row * Block::kBytes,
               .in_stride = job.in_stride,
               .rows = job.channels,
               .columns = std::min(+kBlocks, job.geometry.rows - row) * Block::kBytes,
               .out = job.out + row * job.geometry.row_stride,
               .out_stride = static_cast<std::size_t>(job.layout.block_n),
               .flips = kPackedRun<Block>.flips.data(),
               .places = kPackedRun<Block>.planes.data()});
  }
}

// Each FP32 step is that of ggml's reference quantiser, so the bytes are the same. Natural levels
// span the block's range. Of centred ones, the weight of the largest magnitude gets the lowest,
// whatever its sign.
template <class Block>
void quantize_blocks(const RowJob& job) {
  constexpr int kHalf = Block::level(0).half();
  constexpr bool kSigned = Block::kLevels == Coding::twos_complement;
  constexpr bool kNatural = Block::kLevels == Coding::natural;
  std::byte* block = job.out;
  for (std::size_t first = 0; first < job.k(); first += Block::kK, block += Block::kBytes) {
    const float extreme = job.extreme(first, first + Block::kK);
    float scale = kSigned ? std::abs(extreme) / (kHalf - 1) : extreme / -kHalf;
    float min = 0;
    if constexpr (kNatural) {
      float max = min = job.weight(first);
      for (std::size_t k = first; k < first + Block::kK; ++k) {
        min = std::min(min, job.weight(k));
        max = std::max(max, job.weight(k));
      }
      scale = (max - min) / (2 * kHalf - 1);
      store_element(block + Block::kMin.byte, RVVGEMM_TYPE_FP16, 0, Block::kMinSign * min);
    }
    const float inverse = scale == 0 ? 0 : 1 / scale;
    store_element(block + Block::kScale.byte, RVVGEMM_TYPE_FP16, 0, scale);
    for (std::size_t k = 0; k < Block::kK && std::isfinite(inverse + scale); ++k) {
      const float scaled = (job.weight(first + k) - min) * inverse;
      int level = kSigned ? static_cast<int>(std::lround(scaled))
                          : std::min(2 * kHalf - 1,
                                     static_cast<int>(scaled + (kNatural ? 0.5F : kHalf + 0.5F)));
      for (const Field& field : {Block::level(k).low, Block::level(k).high}) {
        block[field.byte] |=
            static_cast<std::byte>((level & ((1 << field.width) - 1)) << field.shift);
        level >>= static_cast<int>(field.width);
      }
    }
  }
}

// llama.cpp passes FP32 activations. For parts and codebooks ggml searches for the best scales, so
// those have no quantiser here.
template <class Block>
inline constexpr WeightFormat kBlockFormat = [] {
  using File = typename Block::File;
  WeightFormat format{.name = Block::kName,
                      .id = Block::kId,
                      .stored = RVVGEMM_TYPE_BLOCKS,
                      .block_k = Block::kK,
                      .block_bytes = Block::kBytes,
                      .factors = {File::kScale, File::kMin},
                      .flips = std::span(kPackedRun<Block>.flips).first(Block::kBytes),
                      .planes = Block::kOrder.planes,
                      .usual_x_type = RVVGEMM_TYPE_FP32,
                      .quantizes_x = true,
                      .pack_panel = pack_blocks<Block>,
                      .decode = decode_block<File>};
  if constexpr (!Block::kHasParts && !Block::kHasCodebook &&
                Block::kScale.type == Factor::Type::fp16) {
    format.quantize_row = quantize_blocks<File>;
  }
  return format;
}();

}  // namespace rvvgemm
