#include "llama/modules.h"

namespace rvvtune {
namespace {

void build_against(const Kit& kit, const Installation& llama, const std::string& source,
                   const std::filesystem::path& file, std::vector<std::string> options) {
  options.insert(options.end(),
                 {"-isystem", llama.ggml / "include", "-isystem", llama.ggml / "src"});
  try {
    kit.build_module(source, file, options);
  } catch (const KernelFault& fault) {
    throw InputError(
        "{} does not compile against ggml {} in {}: {}. It needs ggml 0.9.6 or later, and GCC 12 "
        "or "
        "later with OpenMP; $RVVGEMM_CXX names another compiler",
        file.filename().string(), llama.source_version, llama.ggml.string(),
        first_error(fault.what()));
  }
}

}  // namespace

void build_peer(const Kit& kit, const Installation& llama, const std::filesystem::path& file) {
  build_against(kit, llama, "ggml_peer/peer.cpp", file, {"-ldl"});
}

// The options are those of integrations/ggml/CMakeLists.txt.
void build_back_end(const Kit& kit, const Installation& llama, const std::string& commit,
                    const std::filesystem::path& file) {
  build_against(kit, llama, "back_end.cpp", file,
                {"-O2", fmt::format("-DRVVGEMM_GGML_VERSION=\"{}\"", llama.source_version),
                 fmt::format("-DRVVGEMM_GGML_COMMIT=\"{}\"", commit), "-l:librvvgemm.a", "-lgomp",
                 "-ldl", "-Wl,-z,lazy,-z,nodelete", "-Xlinker",
                 "--version-script=" + kit.integration("ggml/exports.map").string()});
}

}  // namespace rvvtune
