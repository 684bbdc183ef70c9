// As much of a tensor as SGLang's operators need. A PyTorch backend wraps its own with
// Tensor::view.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <vector>

namespace rvvgemm::sglang {

enum class DType : std::uint8_t { fp32, bf16, fp16, int8, uint8, int32, int64 };

const char* name_of(DType dtype);
std::size_t bytes_of(DType dtype);

// A copy shares its elements with the original.
class Tensor {
 public:
  using Sizes = std::vector<std::int64_t>;

  // Contiguous and uninitialised, aligned to 64 bytes.
  static Tensor empty(DType dtype, Sizes sizes);

  // Of memory that outlives it. Strides count elements; without them it is contiguous.
  static Tensor view(const void* data, DType dtype, Sizes sizes, Sizes strides = {});

  // A contiguous tensor over this one's storage from `offset` bytes on, which keeps that alive.
  [[nodiscard]] Tensor part(std::size_t offset, DType dtype, Sizes sizes) const;

  [[nodiscard]] DType dtype() const { return dtype_; }
  [[nodiscard]] const Sizes& sizes() const { return sizes_; }
  [[nodiscard]] const Sizes& strides() const { return strides_; }
  [[nodiscard]] std::size_t dim() const { return sizes_.size(); }
  [[nodiscard]] std::int64_t size(std::size_t axis) const { return sizes_.at(axis); }
  [[nodiscard]] std::int64_t numel() const;
  [[nodiscard]] std::size_t nbytes() const;
  [[nodiscard]] bool is_contiguous() const;

  template <class T = void>
  [[nodiscard]] T* data() const {
    return static_cast<T*>(data_.get());
  }

 private:
  Tensor(DType dtype, Sizes sizes, Sizes strides);

  DType dtype_;
  Sizes sizes_;
  Sizes strides_;
  std::shared_ptr<void> data_;
};

}  // namespace rvvgemm::sglang
