// Finds the programs that a simulation stands on.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "machine/board.h"

namespace rvvtune {

#if defined(RVVGEMM_NO_SIMULATOR)
inline constexpr bool kHasSimulator = false;  // then of this folder only these functions are built
#else
inline constexpr bool kHasSimulator = true;
#endif

struct Tools {
  std::vector<std::string> emulator;  // QEMU, as the board's core
  std::string program;                // the riscv64 build of rvvgemm-tune, which verifies
  std::string probe_program;          // beside it, with "-probe" after its name; this one is traced
  std::string mca;
  std::string disassembler;
  std::string llvm_version;
  std::vector<std::string> llvm_target;  // the options that make them the board's core

  std::string user_probe_program;  // with a user's tile; by default the same

  // QEMU, and then `words`: its options, a program and that program's arguments.
  [[nodiscard]] std::vector<std::string> guest(const std::vector<std::string>& words) const;

  [[nodiscard]] Tools with_vlen(int vlen) const;
};

// $QEMU, $LLVM_MCA and $RVVGEMM_RISCV64 name them where they are not in the usual places. Throws
// InputError, with the way to get it, for one that is missing or too old.
Tools find_tools(const Board& board);

// Beside this program, and where the rest of it is installed.
std::filesystem::path own_folder();
std::filesystem::path support_folder();

// Where scripts/install may have unpacked a cross compiler and QEMU.
std::vector<std::filesystem::path> toolchain_folders();

// Where the costs of paths are kept. It may not exist yet. Empty for a user who has no home
// folder.
std::filesystem::path model_cache_folder();

}  // namespace rvvtune
