#include "ggml/compute.h"

#include <atomic>
#include <mutex>
#include <set>
#include <utility>
#include <vector>

#include "adapter/choice.h"
#include "adapter/profile.h"
#include "adapter/say.h"
#include "ggml/experts.h"

namespace rvvgemm::llama {
namespace {

// What the threads of one product share. It belongs to the pool's first thread, and the others find
// it in the node's `extra`.
struct Shared {
  rvvgemm_product whole{};  // of a plain weight
  ExpertList experts;
  rvvgemm_products products{};
  adapter::Choice choice{};
  std::vector<std::byte> workspace;
  std::atomic<int> with_unit;
};

void require_success(const PackedTensor& packed, rvvgemm_status status) {
  if (status != RVVGEMM_OK) {
    GGML_ABORT("rvvgemm: %s: %s", packed.layer.c_str(), rvvgemm_status_string(status));
  }
}

void choose(const PackedTensor& packed, const rvvgemm_call& call, const adapter::Workers& workers,
            Shared& shared) {
  require_success(packed,
                  adapter::choose(packed.layer, shared.products, call, workers, shared.choice));
  shared.workspace.resize(std::max(shared.workspace.size(), shared.choice.workspace_bytes));
}

// `with_unit` is none where this product could not use the unit anyway.
void introduce_pool(int threads, std::optional<int> with_unit) {
  static std::mutex mutex;
  static std::set<std::pair<int, std::optional<int>>> said;
  static bool advised = false;
  const std::scoped_lock lock(mutex);
  if (!said.emplace(threads, with_unit).second) {
    return;
  }
  adapter::say(rvvgemm_backend_name(), " kernels; workers: ", threads,
               with_unit ? std::string("; workers that use ") + adapter::kUnitName + ": " +
                               std::to_string(*with_unit)
                         : "");
  if (with_unit == 0 && !std::exchange(advised, true)) {
    adapter::say("only pinned threads can use ", adapter::kUnitName,
                 ", so give llama.cpp --cpu-mask ", std::hex,
                 (1U << rvvgemm_this_machine().cores) - 1, " --cpu-strict 1");
  }
}

void run_stage(const PackedTensor& packed, rvvgemm_call call, Shared& shared, rvvgemm_stage stage,
               int worker) {
  call.schedule = &shared.choice.schedule;
  call.workspace = shared.workspace.data();
  call.workspace_bytes = shared.workspace.size();
  if (worker < call.schedule->threads) {
    require_success(packed, rvvgemm_multiply_worker(&shared.products, &call, stage, worker));
  }
}

// A barrier costs as much as a small share of one token's product, so that gets by with one: the
// first thread has chosen and prepared all before the others hear of it.
void multiply_rows(const ggml_compute_params& pool, const PackedTensor& packed,
                   const rvvgemm_call& call, std::int64_t tokens, ggml_tensor& node) {
  const bool profiles = adapter::is_profiling();
  const auto start = profiles ? adapter::Clock::now() : adapter::Clock::time_point();
  const bool votes = adapter::could_use_unit(packed.weights.front(), tokens, call.x_type);
  if (pool.ith == 0) {
    thread_local Shared own;
    node.extra = &own;
    own.with_unit = 0;
    own.whole = {packed.weights.data(), call.m, nullptr, nullptr, nullptr};
    own.products = node.op == GGML_OP_MUL_MAT_ID ? own.experts.sort_rows(packed, node)
                                                 : rvvgemm_products{&own.whole, 1, call.m};
    if (!votes) {
      introduce_pool(pool.nth, std::nullopt);
      choose(packed, call, {pool.nth, false}, own);
    }
    for (int worker = 0; tokens == 1 && worker < own.choice.schedule.threads; ++worker) {
      run_stage(packed, call, own, RVVGEMM_STAGE_PREPARE, worker);
    }
  }
  cpu().barrier(pool.threadpool);
  Shared& shared = *static_cast<Shared*>(node.extra);

  // `default` follows the affinity of the thread that asks. So one with the unit asks for all.
  if (votes) {
    if (adapter::thread_has_unit() && shared.with_unit++ == 0) {
      choose(packed, call, {pool.nth, true}, shared);
    }
    cpu().barrier(pool.threadpool);
    if (pool.ith == 0) {
      introduce_pool(pool.nth, shared.with_unit);
      if (shared.with_unit == 0) {
        choose(packed, call, {pool.nth, false}, shared);
      }
    }
    cpu().barrier(pool.threadpool);
  }
  if (tokens > 1) {
    run_stage(packed, call, shared, RVVGEMM_STAGE_PREPARE, pool.ith);
    cpu().barrier(pool.threadpool);
  }
  run_stage(packed, call, shared, RVVGEMM_STAGE_MULTIPLY, pool.ith);

  if (profiles) {
    cpu().barrier(pool.threadpool);
    if (pool.ith == 0) {
      rvvgemm_call ran = call;
      ran.m = tokens;
      ran.schedule = &shared.choice.schedule;
      adapter::record_call(packed.layer, packed.weights.front(), ran, start);
    }
  }
}

}  // namespace

// The second parameter of a plain product is a hint that ggml has a shortcut, as for a Hadamard
// matrix.
bool is_our_product(const ggml_tensor& node) {
  const bool plain = node.op == GGML_OP_MUL_MAT && node.op_params[1] == 0;
  if ((!plain && node.op != GGML_OP_MUL_MAT_ID) || node.src[0]->view_src != nullptr) {
    return false;
  }
  const ggml_tensor& x = *node.src[1];
  const bool in_rows =
      plain ? ggml_is_matrix(node.src[0]) && x.nb[1] >= ggml_row_size(x.type, x.ne[0])
            : row_stride_for_experts(x) != 0;
  return in_rows && x.type == GGML_TYPE_F32 && x.nb[0] == sizeof(float) &&
         node.type == GGML_TYPE_F32 && ggml_is_contiguous(&node) && !is_in_our_buffer(&node);
}

void multiply(const ggml_compute_params& pool, const PackedTensor& packed, ggml_tensor& node) {
  const ggml_tensor& x = *node.src[1];
  const bool experts = node.op == GGML_OP_MUL_MAT_ID;
  // Matrices of activations that follow each other are one batch.
  const bool whole = experts || ggml_is_contiguous(&x);
  const std::int64_t rows = ggml_nrows(&x);
  rvvgemm_call call{};
  call.m = whole ? rows : x.ne[1];
  call.n = call.y_stride = node.ne[0];
  call.k = x.ne[0];
  call.x_type = call.y_type = RVVGEMM_TYPE_FP32;
  const auto own_stride = whole ? call.k : static_cast<std::int64_t>(x.nb[1] / sizeof(float));
  call.x_stride = experts ? row_stride_for_experts(x) : own_stride;
  for (std::int64_t row = 0; row < rows; row += call.m) {
    if (row != 0) {
      cpu().barrier(pool.threadpool);  // the workspace is used again
    }
    const auto i2 = static_cast<std::size_t>(row / x.ne[1] % x.ne[2]);
    const auto i3 = static_cast<std::size_t>(row / x.ne[1] / x.ne[2]);
    call.x = static_cast<const std::byte*>(x.data) + i2 * x.nb[2] + i3 * x.nb[3];
    call.y = static_cast<float*>(node.data) + row * call.n;
    multiply_rows(pool, packed, call, experts ? x.ne[2] : call.m, node);
  }
}

}  // namespace rvvgemm::llama
