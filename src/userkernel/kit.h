// Compiles code on the user's machine, and links it with the libraries that came with this program.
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

inline bool is_assembly(const std::string& file) { return file.ends_with(".S"); }

class Kit {
 public:
  // For this machine, or with a simulation's tools for riscv64. $RVVGEMM_CXX names the compiler.
  // Throws InputError, with the option or command that `needs` it, if that or the kit is missing.
  Kit(const std::optional<Tools>& tools, std::string_view needs);

  // It has the libraries, include/, and copies of the files of integrations/.
  [[nodiscard]] const std::filesystem::path& folder() const { return folder_; }

  // The program, and perhaps an option that names its root.
  [[nodiscard]] const std::vector<std::string>& compiler() const { return compiler_; }

  // Throws KernelFault with the compiler's words.
  void run_compiler(const std::vector<std::string>& words, const char* flags_file = nullptr) const;

  // Makes `runner` in `folder`, and for a simulation `probe` too. It throws likewise.
  void build(const std::string& file, const Settings& macros,
             const std::filesystem::path& folder) const;

 private:
  std::filesystem::path folder_;
  bool simulates_;
  std::vector<std::string> compiler_;
};

}  // namespace rvvtune
