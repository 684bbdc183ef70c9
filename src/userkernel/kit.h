// Compiles a user's tile, and links it with the library and a main that came with this program.
#pragma once

#include "result/points.h"
#include "simulate/tools.h"

namespace rvvtune {

// What is wrong with one point of a user's kernel. The other points still run.
struct KernelFault : std::runtime_error {
  KernelFault(KernelStatus kind, const std::string& what)
      : std::runtime_error(what), status(kind) {}
  KernelStatus status;
};

class Kit {
 public:
  // For this machine, or with a simulation's tools for riscv64. $RVVGEMM_CXX names the compiler.
  // Throws InputError if that or the kit is missing.
  explicit Kit(const std::optional<Tools>& tools);

  // Makes `runner` in `folder`, and for a simulation `probe` too. Throws KernelFault with the
  // compiler's words.
  void build(const std::string& file, const Settings& macros,
             const std::filesystem::path& folder) const;

 private:
  void run_compiler(const char* flags_file, const std::vector<std::string>& words) const;

  std::filesystem::path folder_;
  bool simulates_;
  std::vector<std::string> compiler_;
};

}  // namespace rvvtune
