// What the timed and the traced peer share: how llama.cpp sets up a product in ggml.
#pragma once

#include <ggml-cpp.h>
#include <strings.h>

#include <algorithm>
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

// A weight, or that many experts of which each token takes `chosen`.
struct Operation {
  ggml_type type;
  std::int64_t n;
  std::int64_t k;
  std::int64_t experts;  // 0 for a plain weight
  std::int64_t chosen;
  bool own_rows;  // X has a row for each of a token's experts

  auto operator<=>(const Operation&) const = default;

  ggml_tensor* new_weight(ggml_context* context) const {
    return ggml_new_tensor_3d(context, type, k, n, std::max<std::int64_t>(1, experts));
  }

  // Its sources after `w` are new: X, and for experts their ids.
  ggml_tensor* new_product(ggml_context* context, ggml_tensor* w, std::int64_t tokens) const {
    if (experts == 0) {
      return ggml_mul_mat(context, w, ggml_new_tensor_2d(context, GGML_TYPE_F32, k, tokens));
    }
    return ggml_mul_mat_id(
        context, w, ggml_new_tensor_3d(context, GGML_TYPE_F32, k, own_rows ? chosen : 1, tokens),
        ggml_new_tensor_2d(context, GGML_TYPE_I32, chosen, tokens));
  }
};

// Those that accept the weight, in llama.cpp's order of preference. The last is plain memory.
inline std::vector<ggml_backend_buffer_type_t> buffer_types_for(ggml_backend_dev_t cpu,
                                                                const Operation& operation) {
  constexpr std::int64_t kRows = 512;  // llama.cpp asks with so many
  const auto extra =
      reinterpret_cast<ggml_backend_dev_get_extra_bufts_t>(ggml_backend_reg_get_proc_address(
          ggml_backend_dev_backend_reg(cpu), "ggml_backend_dev_get_extra_bufts"));
  std::vector<ggml_backend_buffer_type_t> all;
  for (const ggml_backend_buffer_type_t* one = extra(cpu); *one != nullptr; ++one) {
    const ggml_context_ptr context = new_context(4);
    const ggml_backend_buffer_ptr empty(ggml_backend_buft_alloc_buffer(*one, 0));
    ggml_tensor* const w = operation.new_weight(context.get());
    w->buffer = empty.get();
    if (ggml_backend_dev_supports_op(cpu, operation.new_product(context.get(), w, kRows))) {
      all.push_back(*one);
    }
  }
  all.push_back(ggml_backend_dev_buffer_type(cpu));
  return all;
}

}  // namespace peer
