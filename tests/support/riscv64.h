// For tests of the simulator, which need the riscv64 build.
#pragma once

#include "cli/process.h"
#include "machine/board.h"

namespace rvvtune::test {

class WithRiscv64 : public Cli {
 protected:
  void SetUp() override {
    if (!std::filesystem::exists(riscv64 / "rvvgemm-tune")) {
      GTEST_SKIP() << "there is no riscv64 build beside this one";
    }
    // The tests' program lies elsewhere than the tool, and would not find it.
    setenv("RVVGEMM_RISCV64", (riscv64 / "rvvgemm-tune").c_str(), 1);
  }

  const Board board = board_named("k1");
  const std::filesystem::path riscv64 =
      std::filesystem::path(RVVGEMM_PROGRAM).parent_path() / "../riscv64";
};

}  // namespace rvvtune::test
