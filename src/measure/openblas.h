// OpenBLAS as a peer in FP32. It is loaded at run time, so it is optional and starts no thread
// unless it is asked for.
#pragma once

#include <string>

#include "measure/peer.h"
#include "measure/verifier.h"
#include "rvvgemm.h"

namespace rvvtune {

class OpenBlas final : public PeerLibrary {
 public:
  // Throws InputError if it is not installed.
  OpenBlas();

  [[nodiscard]] std::string build() const override { return build_; }
  [[nodiscard]] bool shares_our_threads() const override { return true; }
  std::string open(const Problem& problem, const Config& /*config*/) override {
    return problem.m == 1 ? "sgemv" : "sgemm";
  }
  double time_call(const Problem& problem, const Config& config, Rig& rig) override;

  [[nodiscard]] Verdict verify(const Problem& problem, int threads) const;

  // Otherwise it has its own threads, which are not pinned and compete with ours as they wait.
  [[nodiscard]] bool uses_openmp() const { return uses_openmp_; }

 private:
  using Sgemm = void(int, int, int, int, int, int, float, const float*, int, const float*, int,
                     float, float*, int);
  using Sgemv = void(int, int, int, int, float, const float*, int, const float*, int, float, float*,
                     int);

  // Y = X * W^T + bias. `weights` is [N,K].
  void run(const rvvgemm_call& call, const void* weights, int threads) const;

  Sgemm* sgemm_;
  Sgemv* sgemv_;
  void (*set_threads_)(int);
  std::string build_;
  bool uses_openmp_;
};

}  // namespace rvvtune
