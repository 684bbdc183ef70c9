// A program that knows only the C API, and has no signal handler. It multiplies ones, in a batch
// for which `default` takes the matrix unit, and prints the kernel's name.
#include <rvvgemm.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdio>
#include <vector>

int main() {
  constexpr std::int64_t kM = 64;
  constexpr std::int64_t kN = 128;
  constexpr std::int64_t kK = 256;
  const std::vector<std::int8_t> levels(kN * kK, 1);
  const std::vector<float> ones(kM * kK, 1);
  std::vector<float> y(kM * kN);

  const rvvgemm_shape shape{RVVGEMM_W8A8, 0, kN, kK};
  const rvvgemm_source source{levels.data(), RVVGEMM_TYPE_INT8, kK, ones.data(), nullptr};
  std::size_t bytes = 0;
  rvvgemm_packed_size(&shape, nullptr, &bytes);
  std::vector<char> packed(bytes);
  rvvgemm_weight weight{};
  rvvgemm_pack(&shape, nullptr, &source, packed.data(), bytes, &weight);

  rvvgemm_call call{kM,
                    kN,
                    kK,
                    ones.data(),
                    RVVGEMM_TYPE_FP32,
                    kK,
                    nullptr,
                    y.data(),
                    RVVGEMM_TYPE_FP32,
                    kN,
                    nullptr,
                    nullptr,
                    nullptr,
                    0};
  rvvgemm_workspace_size(&weight, &call, &call.workspace_bytes);
  std::vector<char> workspace(call.workspace_bytes);
  call.workspace = workspace.data();
  std::array<char, RVVGEMM_NAME_BYTES> name{};
  rvvgemm_kernel_name(&weight, &call, name.data());
  const bool right = rvvgemm_linear(&weight, &call) == RVVGEMM_OK &&
                     std::ranges::all_of(y, [](float sum) { return std::abs(sum - kK) < 0.01F; });
  std::printf("%s is %s\n", name.data(), right ? "right" : "wrong");
  return right ? 0 : 1;
}
