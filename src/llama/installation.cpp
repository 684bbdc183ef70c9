#include "llama/installation.h"

#include <unistd.h>

#include <fstream>

#include "input/error.h"

namespace rvvtune {
namespace {

bool is_program(const std::filesystem::path& file) {
  return access(file.c_str(), X_OK) == 0 && std::filesystem::is_regular_file(file);
}

// Empty if the PATH has none with it.
std::filesystem::path folder_with(const std::string& program) {
  for (const std::string& folder : split_at(environment("PATH").value_or(""), ':')) {
    if (!folder.empty() && is_program(std::filesystem::path(folder) / program)) {
      return std::filesystem::absolute(folder);
    }
  }
  return {};
}

std::string version_in(const std::filesystem::path& ggml) {
  std::ifstream file(ggml / "CMakeLists.txt");
  std::vector<int> parts;
  for (std::string word; parts.size() < 3 && file >> word;) {
    if (int part = 0; word.starts_with("set(GGML_VERSION_") && file >> part) {
      parts.push_back(part);
    }
  }
  return joined(parts, ".");
}

}  // namespace

void Installation::require(const std::string& program) const {
  if (!is_program(programs / program) && folder_with(program).empty()) {
    throw InputError(
        "llama.cpp's {} is neither on the PATH nor in {}; build it there, or install Debian's "
        "llama.cpp-tools and llama.cpp-examples",
        program, programs.string());
  }
}

std::vector<std::string> Installation::stock_command() const {
  std::vector<std::string> command{
      "env", "-u", "RVVGEMM_TAKE", "-u", "RVVGEMM_TUNING", "-u", "RVVGEMM_PROFILE"};
  for (const char* const name : {"GGML_BACKEND_PATH", "LD_PRELOAD"}) {
    if (environment(name).value_or("").find("libggml-rvvgemm.so") != std::string::npos) {
      command.insert(command.end(), {"-u", name});
    }
  }
  command.push_back(fmt::format("PATH={}:{}", programs.string(), environment("PATH").value_or("")));
  return command;
}

void Installation::build_module(const Kit& kit, const std::string& source,
                                const std::filesystem::path& file,
                                std::vector<std::string> options) const {
  const std::filesystem::path integrations = kit.folder() / "integrations";
  options.insert(options.begin(),
                 {"-std=c++20", "-shared", "-fPIC", "-I", kit.folder() / "include", "-I",
                  integrations, "-L", kit.folder(), "-o", file, integrations / source});
  options.insert(options.end(), {"-isystem", ggml / "include", "-isystem", ggml / "src"});
  try {
    kit.run_compiler(options);
  } catch (const KernelFault& fault) {
    throw InputError(
        "{} does not compile against ggml {} in {}: {}. It needs ggml 0.9.6 or later, and GCC 12 "
        "or later with OpenMP; $RVVGEMM_CXX names another compiler",
        file.filename().string(), source_version, ggml.string(), first_error(fault.what()));
  }
}

// The options are those of integrations/ggml/CMakeLists.txt.
void Installation::build_back_end(const Kit& kit, const std::string& commit,
                                  const std::filesystem::path& file) const {
  build_module(kit, "back_end.cpp", file,
               {"-O2", fmt::format("-DRVVGEMM_GGML_VERSION=\"{}\"", source_version),
                fmt::format("-DRVVGEMM_GGML_COMMIT=\"{}\"", commit), "-l:librvvgemm.a", "-lgomp",
                "-ldl", "-Wl,-z,lazy,-z,nodelete", "-Xlinker",
                "--version-script=" + (kit.folder() / "integrations/ggml/exports.map").string()});
}

Installation find_llama_sources(const Given& folder) {
  constexpr const char* kRemedy =
      "name the folder that your llama.cpp was built from; for Debian's packages, apt-get source "
      "ggml makes it";
  const std::string named = folder.value_or(environment("LLAMA_SOURCE").value_or(""));
  if (named.empty()) {
    throw InputError(
        "llama.cpp's sources are needed, and $LLAMA_SOURCE is not set. With --llama, {}", kRemedy);
  }
  const std::filesystem::path root = std::filesystem::absolute(named);
  Installation found;
  found.ggml = std::filesystem::exists(root / "ggml/src") ? root / "ggml" : root;
  if (!std::filesystem::exists(found.ggml / "src/ggml-cpu/traits.h")) {
    throw InputError("{} holds the sources of neither llama.cpp nor ggml. With --llama, {}", named,
                     kRemedy);
  }
  found.source_version = version_in(found.ggml);
  found.programs = root / "build/bin";
  return found;
}

// What was built beside the sources is sure to be from them.
Installation find_llama(const Given& folder) {
  Installation found = find_llama_sources(folder);
  if (const std::filesystem::path installed = folder_with("llama-bench");
      !is_program(found.programs / "llama-bench") && !installed.empty()) {
    found.programs = installed;
    found.on_path = true;
  }
  found.require("llama-bench");
  return found;
}

}  // namespace rvvtune
