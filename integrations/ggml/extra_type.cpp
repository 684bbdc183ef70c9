#include "ggml/extra_type.h"

#include <algorithm>
#include <array>

#include "ggml/compute.h"
#include "ggml/embedding.h"
#include "ggml/taking.h"

namespace rvvgemm::llama {
namespace {

// ggml calls work_size() for each node before it runs a graph, and compute_forward() on each
// thread.
class Operations final : public ggml::cpu::tensor_traits {
 public:
  // A weight that anything else reads or writes, as training and views do, becomes ggml's again.
  // Any product may therefore end up there, so ggml is told to reserve its own room for it.
  bool work_size(int /*threads*/, const ggml_tensor* node, std::size_t& /*bytes*/) override {
    for (const ggml_tensor* const& source : node->src) {
      if (is_in_our_buffer(source)) {
        finish_loading(*source);
        if (&source != node->src || !is_our_product(*node)) {
          make_plain(*source);
        }
      }
    }
    return false;
  }

  bool compute_forward(ggml_compute_params* pool, ggml_tensor* node) override {
    if (node->op == GGML_OP_GET_ROWS) {
      return look_up_rows(*pool, *node);
    }
    const PackedTensor* const packed =
        is_in_our_buffer(node->src[0]) ? packed_form(*node->src[0]) : nullptr;
    if (packed != nullptr) {
      multiply(*pool, *packed, *node);
    }
    return packed != nullptr;
  }
};

class ExtraType final : public ggml::cpu::extra_buffer_type {
 public:
  // llama.cpp first asks where to put a weight, with a buffer that holds nothing. Once the weight
  // is here, it can do all that it could in ggml's own memory.
  bool supports_op(ggml_backend_dev_t device, const ggml_tensor* node) override {
    ggml_tensor usual = *node;
    std::array<ggml_tensor, GGML_MAX_SRC> sources{};
    for (std::size_t i = 0; i < sources.size(); ++i) {
      if (const ggml_tensor* const source = node->src[i]; is_in_our_buffer(source)) {
        if (source->data == nullptr &&
            owner_of(*source).buffer->usage != GGML_BACKEND_BUFFER_USAGE_WEIGHTS) {
          return i == 0 && is_our_product(*node) && takes(*node);
        }
        usual.src[i] = &(sources[i] = *source);
        sources[i].buffer = nullptr;
      }
    }
    return ggml_backend_dev_supports_op(device, &usual);
  }

  ggml::cpu::tensor_traits* get_tensor_traits(const ggml_tensor* node) override {
    const bool may_be_ours =
        node->op == GGML_OP_GET_ROWS || std::ranges::any_of(node->src, is_in_our_buffer);
    return may_be_ours ? &operations_ : nullptr;
  }

 private:
  Operations operations_;
};

}  // namespace

bool add_extra_type() {
  buffer_type()->device = cpu().device;
  buffer_type()->context = static_cast<ggml::cpu::extra_buffer_type*>(new ExtraType);
  cpu().extra_types->insert(cpu().extra_types->begin(), buffer_type());
  const auto listed =
      cpu().function<ggml_backend_dev_get_extra_bufts_t>("ggml_backend_dev_get_extra_bufts");
  return *listed(cpu().device) == buffer_type();
}

}  // namespace rvvgemm::llama
