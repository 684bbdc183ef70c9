#include "ggml/compute.h"

#include <omp.h>

#include <vector>

#include "adapter/multiply.h"
#include "adapter/say.h"
#include "adapter/tuning.h"
#include "ggml/buffer.h"
#include "ggml/formats.h"

namespace rvvgemm::ggml {
namespace {

rvvgemm_status multiply(const PackedTensor& packed, const ggml_tensor& x, const ggml_tensor& y) {
  // Matrices of activations that follow each other are one batch.
  const bool whole = ggml_is_contiguous(&x);
  rvvgemm_call call{};
  call.m = whole ? ggml_nrows(&x) : x.ne[1];
  call.n = call.y_stride = y.ne[0];
  call.k = x.ne[0];
  call.x_type = call.y_type = RVVGEMM_TYPE_FP32;
  call.x_stride = whole ? call.k : static_cast<std::int64_t>(x.nb[1] / sizeof(float));
  rvvgemm_status status = RVVGEMM_OK;
  for (std::int64_t row = 0; row < ggml_nrows(&x) && status == RVVGEMM_OK; row += call.m) {
    const auto i2 = static_cast<std::size_t>(row / x.ne[1] % x.ne[2]);
    const auto i3 = static_cast<std::size_t>(row / x.ne[1] / x.ne[2]);
    call.x = static_cast<const std::byte*>(x.data) + i2 * x.nb[2] + i3 * x.nb[3];
    call.y = static_cast<float*>(y.data) + row * call.n;
    status = adapter::multiply(packed.layer, packed.weight, call);
  }
  return status;
}

// For a tensor that is not marked as a weight, and so may change between calls.
rvvgemm_status pack_and_multiply(const ggml_tensor& w, const ggml_tensor& x, const ggml_tensor& y) {
  const rvvgemm_shape shape = *shape_of(w);
  const rvvgemm_layout layout = adapter::layout_for(shape);
  const rvvgemm_source source = source_of(w, w.data);
  std::size_t bytes = 0;
  rvvgemm_packed_size(&shape, &layout, &bytes);
  std::vector<std::byte> storage(bytes);
  PackedTensor packed{{}, "(not a weight)"};
  const rvvgemm_status status =
      rvvgemm_pack(&shape, &layout, &source, storage.data(), bytes, &packed.weight);
  return status != RVVGEMM_OK ? status : multiply(packed, x, y);
}

bool run(const ggml_tensor& node) {
  if (node.op != GGML_OP_MUL_MAT || (node.flags & GGML_TENSOR_FLAG_COMPUTE) == 0) {
    return true;
  }
  const ggml_tensor& w = *node.src[0];
  const PackedTensor* const packed = packed_form(w);
  const rvvgemm_status status = packed != nullptr ? multiply(*packed, *node.src[1], node)
                                                  : pack_and_multiply(w, *node.src[1], node);
  if (status != RVVGEMM_OK) {
    adapter::say(adapter::printable(w.name), ": ", rvvgemm_status_string(status));
  }
  return status == RVVGEMM_OK;
}

}  // namespace

// ggml asks before a tensor has memory too. One in any other memory, such as the KV cache, is left
// alone, since it would have to be packed for each call.
bool supports(ggml_backend_dev_t device, const ggml_tensor* node) {
  switch (node->op) {
    case GGML_OP_NONE:
    case GGML_OP_RESHAPE:
    case GGML_OP_VIEW:
    case GGML_OP_PERMUTE:
    case GGML_OP_TRANSPOSE:
      return true;
    case GGML_OP_MUL_MAT: {
      const ggml_tensor& w = *node->src[0];
      const ggml_tensor& x = *node->src[1];
      const bool is_ours = w.buffer != nullptr
                               ? ggml_backend_buffer_get_type(w.buffer) == buffer_type(device)
                               : (w.flags & GGML_TENSOR_FLAG_INPUT) == 0;
      return is_ours && shape_of(w) && x.type == GGML_TYPE_F32 && x.nb[0] == sizeof(float) &&
             x.nb[1] >= ggml_row_size(x.type, x.ne[0]) && node->type == GGML_TYPE_F32 &&
             ggml_is_contiguous(node);
    }
    default:
      return false;
  }
}

ggml_status compute(ggml_cgraph* graph, int threads) {
  const int usual_threads = omp_get_max_threads();
  omp_set_num_threads(threads);
  bool done = true;
  for (int i = 0; i < ggml_graph_n_nodes(graph) && done; ++i) {
    done = run(*ggml_graph_node(graph, i));
  }
  omp_set_num_threads(usual_threads);
  return done ? GGML_STATUS_SUCCESS : GGML_STATUS_FAILED;
}

}  // namespace rvvgemm::ggml
