// The back end's memory. A model's weights are packed in place as they arrive, so there is one copy
// of each. All other tensors lie there as they would in ggml's own memory.
#pragma once

#include <ggml-backend.h>
#include <rvvgemm.h>

#include <string>
#include <vector>

namespace rvvgemm::llama {

ggml_backend_buffer_type_t buffer_type();

// A view shares the bytes of another tensor.
inline const ggml_tensor& owner_of(const ggml_tensor& tensor) {
  // NOLINTNEXTLINE(bugprone-return-const-ref-from-parameter): no tensor is a temporary
  return tensor.view_src != nullptr ? *tensor.view_src : tensor;
}

// `tensor` may be null.
bool is_in_our_buffer(const ggml_tensor* tensor);

struct PackedTensor {
  std::vector<rvvgemm_weight> weights;  // one for each expert
  std::string layer;                    // "attn_q" for "blk.7.attn_q.weight"
};

// The rest is for a tensor in our buffer.

// Null for one that is not packed, such as one with a scale that packing refused.
const PackedTensor* packed_form(const ggml_tensor& tensor);

// Makes its bytes what ggml's own code expects, for good.
void make_plain(const ggml_tensor& tensor);

// For when the model has loaded. The first call for a buffer locks it if the engine locks its own,
// and gives up the pages of the file that its weights came from.
void finish_loading(const ggml_tensor& tensor);

}  // namespace rvvgemm::llama
