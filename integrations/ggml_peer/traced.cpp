// One of ggml's products on riscv64, for the simulator to trace. src/simulate/peer_call.h has its
// arguments. The weight lies in the type of buffer that llama.cpp would give it.
#include <ggml-cpu.h>
#include <omp.h>

#include <cstdio>
#include <cstdlib>
#include <string>

#include "ggml_peer/products.h"
#include "models/routing.h"
#include "simulate/guest/asking.h"

namespace {

// SpacemiT's code asks for its cores' kind as it starts, and there is no /proc/cpuinfo to tell it.
[[gnu::constructor(101)]] void name_the_cores() {
  setenv("SPACEMIT_CORE_ARCH", "a03c", 1);
  setenv("SPACEMIT_DISABLE_TCM", "1", 1);
  setenv("SPACEMIT_MEM_BACKEND", "posix", 1);
}

}  // namespace

int main(int /*count*/, char** words) {
  using namespace peer;
  const std::int64_t m = std::stol(words[2]);
  const rvvtune::Routing routing{std::stoi(words[6]), std::stoi(words[7]), *words[8] == '1'};
  const Operation operation{type_called(words[1]), std::stol(words[3]), std::stol(words[4]),
                            routing.experts,       routing.chosen,      routing.own_rows};
  ggml_backend_dev_t cpu = ggml_backend_reg_dev_get(ggml_backend_cpu_reg(), 0);
  const std::vector<ggml_backend_buffer_type_t> types = buffer_types_for(cpu, operation);

  // The weight stays all zeros, in any layout.
  const ggml_context_ptr weights = new_context(1);
  ggml_tensor* const w = operation.new_weight(weights.get());
  const ggml_backend_buffer_ptr buffer = allocate(weights.get(), types.front());
  const ggml_context_ptr context = new_context(3);
  ggml_tensor* const y = operation.new_product(context.get(), w, m);
  ggml_tensor* const x = y->src[1];
  ggml_cgraph* const graph = ggml_new_graph(context.get());
  ggml_build_forward_expand(graph, y);
  const ggml_backend_buffer_ptr operands = allocate(context.get(), types.back());
  // Zeros would take a short cut through the rounding of X.
  for (std::int64_t i = 0, count = ggml_nelements(x); i < count; ++i) {
    static_cast<float*>(x->data)[i] = static_cast<float>(i % 7 - 2);
  }
  if (!routing.is_dense()) {
    std::ranges::copy(rvvtune::Routes(routing, m).ids, static_cast<std::int32_t*>(y->src[2]->data));
  }

  ggml_cplan plan = ggml_graph_plan(graph, omp_get_max_threads(), nullptr);
  const ggml_backend_buffer_ptr work(
      ggml_backend_buft_alloc_buffer(types.back(), plan.work_size + 1));
  plan.work_data = static_cast<std::uint8_t*>(ggml_backend_buffer_get_base(work.get()));
  ggml_threadpool_params wanted = ggml_threadpool_params_default(plan.n_threads);
  plan.threadpool = ggml_threadpool_new(&wanted);
  static_cast<void>(std::fprintf(stderr, "\n%s", ggml_backend_buffer_name(buffer.get())));
  rvvtune::time_call(x->data, ggml_nbytes(x), std::string(words[5]) == "cold",
                     [&] { GGML_ASSERT(ggml_graph_compute(graph, &plan) == GGML_STATUS_SUCCESS); });
}
