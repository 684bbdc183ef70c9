// The one list of formats.
#include "formats/format.h"

namespace rvvgemm {

extern const WeightFormat kFp32, kBf16, kFp16, kW8a8, kW4a8;

[[gnu::weak]] std::span<const WeightFormat> extra_formats() { return {}; }

const WeightFormat* find_format(rvvgemm_dtype id) {
  static constexpr std::array kById{&kFp32, &kBf16, &kFp16, &kW8a8, &kW4a8};
  static_assert(kById.size() == kBuiltInFormats);
  if (indexes(id, kById)) {
    return kById[static_cast<std::size_t>(id)];
  }
  const std::span<const WeightFormat> extra = extra_formats();
  const auto found = std::ranges::find(extra, id, &WeightFormat::id);
  return found == extra.end() ? nullptr : &*found;
}

}  // namespace rvvgemm
