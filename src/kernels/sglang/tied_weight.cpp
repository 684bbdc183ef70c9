#include "rvvgemm/tied_weight.h"

#include "sglang/checks.h"

namespace rvvgemm::sglang {

PackedWeight pack_weight(const rvvgemm_shape& shape, const rvvgemm_layout* layout,
                         const rvvgemm_source& source) {
  std::size_t bytes = 0;
  require_ok(rvvgemm_packed_size(&shape, layout, &bytes));
  PackedWeight packed{Tensor::empty(DType::uint8, {static_cast<std::int64_t>(bytes)}), {}};
  require_ok(rvvgemm_pack(&shape, layout, &source, packed.storage.data(), bytes, &packed.weight));
  return packed;
}

TiedWeight::TiedWeight(const Tensor& embedding) : embedding_(embedding), shape_{}, source_{} {
  require_tensor(embedding, "the embedding", {DType::fp32, DType::bf16, DType::fp16}, {-1, -1});
  shape_ = {weight_dtype_of(embedding.dtype()), 0, embedding.size(0), embedding.size(1)};
  source_ = {embedding.data(), type_of(embedding.dtype()), embedding.size(1), nullptr, nullptr};
}

TiedWeight::TiedWeight(const rvvgemm_shape& shape, const rvvgemm_source& source,
                       std::optional<rvvgemm_layout> layout)
    : shape_(shape), source_(source), layout_(layout) {}

std::shared_ptr<const PackedWeight> TiedWeight::packed() {
  const std::scoped_lock lock(mutex_);
  if (!packed_) {
    packed_ =
        std::make_shared<PackedWeight>(pack_weight(shape_, layout_ ? &*layout_ : nullptr, source_));
    ++times_packed_;
  }
  return packed_;
}

void TiedWeight::invalidate() {
  const std::scoped_lock lock(mutex_);
  packed_.reset();
}

int TiedWeight::times_packed() const {
  const std::scoped_lock lock(mutex_);
  return times_packed_;
}

}  // namespace rvvgemm::sglang
