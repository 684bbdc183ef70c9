#include "measure/openblas.h"

#include <dlfcn.h>
#include <omp.h>

#include <algorithm>

#include "input/error.h"

namespace rvvtune {
namespace {

// From cblas.h and openblas_config.h.
constexpr int kRowMajor = 101;
constexpr int kNoTranspose = 111;
constexpr int kTranspose = 112;
constexpr int kParallelOpenMp = 2;

template <class Function>
Function* openblas_function([[maybe_unused]] const char* name) {
#if defined(RVVGEMM_STATIC_PROGRAM)
  throw InputError(
      "--peer openblas: a static build cannot load it; build on the board with scripts/run");
#else
  static void* const library = dlopen("libopenblas.so.0", RTLD_NOW);
  void* const function = library == nullptr ? nullptr : dlsym(library, name);
  if (function == nullptr) {
    throw InputError(
        "--peer openblas: cannot load {} from libopenblas.so.0; install libopenblas0-openmp", name);
  }
  return reinterpret_cast<Function*>(function);
#endif
}

}  // namespace

OpenBlas::OpenBlas()
    : sgemm_(openblas_function<Sgemm>("cblas_sgemm")),
      sgemv_(openblas_function<Sgemv>("cblas_sgemv")),
      set_threads_(openblas_function<void(int)>("openblas_set_num_threads")),
      build_(openblas_function<const char*()>("openblas_get_config")()),
      uses_openmp_(openblas_function<int()>("openblas_get_parallel")() == kParallelOpenMp) {}

void OpenBlas::run(const rvvgemm_call& call, const void* weights, int threads) const {
  const auto m = static_cast<int>(call.m);
  const auto n = static_cast<int>(call.n);
  const auto k = static_cast<int>(call.k);
  const auto* const x = static_cast<const float*>(call.x);
  const auto* const w = static_cast<const float*>(weights);
  auto* const y = static_cast<float*>(call.y);
  const float beta = call.bias == nullptr ? 0 : 1;
  for (std::int64_t row = 0; call.bias != nullptr && row < m; ++row) {
    std::copy_n(call.bias, n, y + row * n);
  }
  const int team = omp_get_max_threads();
  set_threads_(threads);  // its OpenMP build sets the team's size by this
  if (m == 1) {
    sgemv_(kRowMajor, kNoTranspose, n, k, 1, w, k, x, 1, beta, y, 1);
  } else {
    sgemm_(kRowMajor, kNoTranspose, kTranspose, m, n, k, 1, x, k, w, k, beta, y, n);
  }
  omp_set_num_threads(team);
}

double OpenBlas::time_call(const Problem& problem, const Config& config, Rig& rig) {
  return rig.time_foreign(
      problem, config.threads,
      [&](const rvvgemm_call& call, const void* weights) { run(call, weights, config.threads); });
}

Verdict OpenBlas::verify(const Problem& problem, int threads) const {
  constexpr std::int64_t kMostChannels = 256;
  const Problem checked = problem.with_n(std::min(problem.n, kMostChannels));
  const WeightOperands weight = random_weight(checked, 0);
  const CallOperands inputs = random_inputs(checked, 0);
  std::vector<std::byte> y(output_bytes(checked), std::byte{0xff});
  run(inputs.call(checked, y.data()), weight.data.data(), threads);
  return {checked, Reference(checked, weight, inputs).compare(y.data(), checked.n), std::nullopt};
}

}  // namespace rvvtune
