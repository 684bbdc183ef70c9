#include "llama/traced_ggml.h"

#include <numeric>

#include "input/hash.h"
#include "machine/subprocess.h"
#include "machine/temporary.h"

namespace rvvtune {

PeerProgram build_traced_ggml(const Kit& kit, const Installation& llama, const Board& board,
                              bool for_unit, const std::function<void(const std::string&)>& say) {
  if (for_unit && board.unit_cores == 0) {
    throw InputError("--peer {}: {} has no unit for that code; give --peer ggml", kUnitPeer,
                     board.name);
  }
  const std::vector<std::string>& compiler = kit.compiler();
  std::string for_c = compiler.front();
  if (const std::size_t at = for_c.rfind("g++"); at != std::string::npos) {
    for_c.replace(at, 3, "gcc");
  }
  const std::string flags = compiler.size() > 1 ? '"' + compiler[1] + '"' : "";
  std::vector<std::string> configure{"cmake",
                                     "-GNinja",
                                     "-S" + (kit.folder() / "integrations/ggml_peer").string(),
                                     "-DGGML=" + llama.ggml.string(),
                                     fmt::format("-DGGML_CPU_RISCV64_SPACEMIT={}", for_unit),
                                     "-DCMAKE_BUILD_TYPE=Release",
                                     "-DCMAKE_SYSTEM_NAME=Linux",
                                     "-DCMAKE_SYSTEM_PROCESSOR=riscv64",
                                     "-DCMAKE_C_COMPILER=" + for_c,
                                     "-DCMAKE_CXX_COMPILER=" + compiler.front(),
                                     "-DCMAKE_C_FLAGS=" + flags,
                                     "-DCMAKE_CXX_FLAGS=" + flags};
  const Temporary scratch(std::filesystem::temp_directory_path(), Temporary::Kind::folder);
  const std::filesystem::path cache = model_cache_folder();
  const std::filesystem::path folder =
      (cache.empty() ? scratch.path() : cache.parent_path() / "ggml") /
      stable_hash(joined(configure, " "));
  configure.push_back("-B" + folder.string());
  if (!std::filesystem::exists(folder / "traced")) {
    say(fmt::format("Building ggml {} for riscv64 in {}, which takes about a minute",
                    llama.source_version, folder.string()));
  }
  std::filesystem::create_directories(folder);
  for (std::vector<std::string> command : {configure, {"cmake", "--build", folder}}) {
    command.insert(command.begin(), {"flock", folder, "env", "LC_ALL=C"});
    if (const Finished finished = run_process(command); finished.status != 0) {
      throw InputError(
          "ggml {} in {} could not be built for riscv64, which needs CMake, Ninja and GCC 14: {}",
          llama.source_version, llama.ggml.string(), first_error(finished.err + finished.out));
    }
  }
  std::vector<int> only_cores(for_unit ? static_cast<std::size_t>(board.unit_cores) : 0);
  std::iota(only_cores.begin(), only_cores.end(), 0);
  return {folder / "traced", only_cores};
}

}  // namespace rvvtune
