// A packed weight and a call on it, through the public API, for tests to tamper with.
#pragma once

#include <algorithm>
#include <vector>

#include "kernels/harness.h"
#include "measure/verifier.h"

namespace rvvtune::test {

struct PackedCall {
  static constexpr std::byte kFill{0x5a};

  explicit PackedCall(const Problem& problem, int threads = 1, const char* config = "default")
      : operands(problem),
        shape(problem.shape()),
        source(operands.weight.source()),
        y(output_bytes(problem), kFill),
        call(operands.inputs.call(problem, y.data())) {
    std::size_t bytes = 0;
    expect_ok(rvvgemm_named_layout("default", &shape, &layout));
    expect_ok(rvvgemm_packed_size(&shape, &layout, &bytes));
    packed.resize(bytes);
    expect_ok(operands.weight.pack(shape, layout, packed, weight));
    expect_ok(rvvgemm_named_schedule(config, &weight, problem.m, problem.x_type, &schedule));
    schedule.threads = threads;
    schedule.mb = 8;
    call.schedule = &schedule;
    expect_ok(rvvgemm_workspace_size(&weight, &call, &call.workspace_bytes));
    workspace.resize(call.workspace_bytes);
    call.workspace = workspace.data();
  }
  PackedCall(const PackedCall&) = delete;
  PackedCall& operator=(const PackedCall&) = delete;
  ~PackedCall() = default;

  static bool untouched(const std::vector<std::byte>& bytes) {
    return std::ranges::count(bytes, kFill) == std::ssize(bytes);
  }

  Operands operands;
  rvvgemm_shape shape;
  rvvgemm_layout layout{};
  rvvgemm_source source;
  std::vector<std::byte> packed;
  rvvgemm_weight weight{};
  rvvgemm_schedule schedule{};
  std::vector<std::byte> y;
  std::vector<std::byte> workspace;
  rvvgemm_call call;
};

}  // namespace rvvtune::test
