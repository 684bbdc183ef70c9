// The side cache of a weight that may not be packed in place, such as a tied lm_head.
#pragma once

#include <memory>
#include <mutex>
#include <optional>

#include "rvvgemm.h"
#include "rvvgemm/tensor.h"

namespace rvvgemm::sglang {

struct PackedWeight {
  Tensor storage;
  rvvgemm_weight weight;
};

// Packs into new storage. A null layout is the tuned one. Throws std::invalid_argument.
PackedWeight pack_weight(const rvvgemm_shape& shape, const rvvgemm_layout* layout,
                         const rvvgemm_source& source);

// Only ever reads the original, which must outlive it. Safe to use from many threads.
class TiedWeight {
 public:
  // FP32, BF16 or FP16 [N,K].
  explicit TiedWeight(const Tensor& embedding);
  TiedWeight(const rvvgemm_shape& shape, const rvvgemm_source& source,
             std::optional<rvvgemm_layout> layout = std::nullopt);

  // Packs on first use. Callers that come meanwhile wait, and get the same copy.
  std::shared_ptr<const PackedWeight> packed();

  // For when the embedding has changed. Calls under way finish on the old copy.
  void invalidate();

  [[nodiscard]] int times_packed() const;

 private:
  std::optional<Tensor> embedding_;
  rvvgemm_shape shape_;
  rvvgemm_source source_;
  std::optional<rvvgemm_layout> layout_;
  mutable std::mutex mutex_;
  std::shared_ptr<const PackedWeight> packed_;
  int times_packed_ = 0;
};

}  // namespace rvvgemm::sglang
