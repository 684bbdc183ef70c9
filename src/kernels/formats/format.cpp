// The one list of formats.
#include "formats/format.h"

#include "formats/q4_0.h"
#include "formats/q4_k.h"
#include "formats/q5_0.h"
#include "formats/q6_k.h"
#include "formats/q8_0.h"

namespace rvvgemm {

extern const WeightFormat kFp32, kBf16, kFp16, kW8a8, kW4a8, kW4a8Zp;
constexpr WeightFormat kQ40 =
    block_format<Q40Block>("q4_0", RVVGEMM_Q4_0, quantize_blocks<Q40Block>);
constexpr WeightFormat kQ80 =
    block_format<Q80Block>("q8_0", RVVGEMM_Q8_0, quantize_blocks<Q80Block>);
constexpr WeightFormat kQ50 =
    block_format<Q50Block>("q5_0", RVVGEMM_Q5_0, quantize_blocks<Q50Block>);
constexpr WeightFormat kQ4k = block_format<Q4kBlock>("q4_k", RVVGEMM_Q4_K);
constexpr WeightFormat kQ6k = block_format<Q6kBlock>("q6_k", RVVGEMM_Q6_K);

[[gnu::weak]] std::span<const WeightFormat> extra_formats() { return {}; }

const WeightFormat* find_format(rvvgemm_dtype id) {
  static constexpr std::array kById{&kFp32, &kBf16, &kFp16, &kW8a8, &kW4a8,  &kQ40,
                                    &kQ80,  &kQ50,  &kQ4k,  &kQ6k,  &kW4a8Zp};
  static_assert(kById.size() == kBuiltInFormats);
  if (indexes(id, kById)) {
    return kById[static_cast<std::size_t>(id)];
  }
  const std::span<const WeightFormat> extra = extra_formats();
  const auto found = std::ranges::find(extra, id, &WeightFormat::id);
  return found == extra.end() ? nullptr : &*found;
}

}  // namespace rvvgemm
