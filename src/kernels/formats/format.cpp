// Finds a format by its ID.
#include "formats/format.h"

#include "formats/block_format.h"
#include "formats/each_block.h"

namespace rvvgemm {

extern const WeightFormat kFp32, kBf16, kFp16, kW8a8, kW4a8, kW4a8Zp;

const WeightFormat* find_format(rvvgemm_dtype id) {
  static constexpr auto kById = [] {
    std::array<const WeightFormat*, kMostFormats> all{&kFp32, &kBf16, &kFp16, &kW8a8, &kW4a8};
    all[RVVGEMM_W4A8_ZP] = &kW4a8Zp;
    for_each_block_format([&]<class Block>(Block) { all[Block::kId] = &kBlockFormat<Block>; });
    return all;
  }();
  return indexes(id, kById) ? kById[static_cast<std::size_t>(id)] : nullptr;
}

}  // namespace rvvgemm
