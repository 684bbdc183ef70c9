// What the timed and the traced peer share: how llama.cpp sets up a product in ggml.
#pragma once

#include <ggml-cpp.h>
#include <strings.h>

#include <string>
#include <vector>

namespace peer {

inline ggml_context_ptr new_context(std::size_t tensors) {
  return ggml_context_ptr(
      ggml_init({tensors * ggml_tensor_overhead() + 2 * ggml_graph_overhead(), nullptr, true}));
}

inline ggml_backend_buffer_ptr allocate(ggml_context* context, ggml_backend_buffer_type_t type) {
  ggml_backend_buffer_ptr buffer(ggml_backend_alloc_ctx_tensors_from_buft(context, type));
  GGML_ASSERT(buffer != nullptr);
  return buffer;
}

// ggml has "f16" for our "fp16", and "q4_K".
inline ggml_type type_called(std::string name) {
  name.erase(1, name.starts_with("fp") ? 1 : 0);
  for (int index = 0; index < GGML_TYPE_COUNT; ++index) {
    const auto type = static_cast<ggml_type>(index);
    if (ggml_type_name(type) != nullptr && strcasecmp(ggml_type_name(type), name.c_str()) == 0) {
      return type;
    }
  }
  GGML_ABORT("ggml has no type %s", name.c_str());
}

// Those that accept the weight, in llama.cpp's order of preference. The last is plain memory.
inline std::vector<ggml_backend_buffer_type_t> buffer_types_for(ggml_backend_dev_t cpu,
                                                                ggml_type type, std::int64_t n,
                                                                std::int64_t k) {
  constexpr std::int64_t kRows = 512;  // llama.cpp asks with so many
  const auto extra =
      reinterpret_cast<ggml_backend_dev_get_extra_bufts_t>(ggml_backend_reg_get_proc_address(
          ggml_backend_dev_backend_reg(cpu), "ggml_backend_dev_get_extra_bufts"));
  std::vector<ggml_backend_buffer_type_t> all;
  for (const ggml_backend_buffer_type_t* one = extra(cpu); *one != nullptr; ++one) {
    const ggml_context_ptr context = new_context(3);
    const ggml_backend_buffer_ptr empty(ggml_backend_buft_alloc_buffer(*one, 0));
    ggml_tensor* const w = ggml_new_tensor_2d(context.get(), type, k, n);
    ggml_tensor* const x = ggml_new_tensor_2d(context.get(), GGML_TYPE_F32, k, kRows);
    w->buffer = empty.get();
    if (ggml_backend_dev_supports_op(cpu, ggml_mul_mat(context.get(), w, x))) {
      all.push_back(*one);
    }
  }
  all.push_back(ggml_backend_dev_buffer_type(cpu));
  return all;
}

}  // namespace peer
