// How the back end gets into an engine, and when it declines to.
#include <dlfcn.h>
#include <ggml-backend-impl.h>
#include <omp.h>

#include <string_view>

#include "adapter/say.h"
#include "adapter/setting.h"
#include "ggml/device.h"
#include "ggml/formats.h"

namespace rvvgemm::ggml {
namespace {

// Two runtimes would have two teams, each spinning on the cores that the other needs.
bool shares_openmp_with(ggml_backend_reg_t cpu) {
  Dl_info file{};
  dladdr(reinterpret_cast<void*>(cpu->iface.get_name), &file);
  void* const library = dlopen(file.dli_fname, RTLD_LAZY | RTLD_NOLOAD);
  return dlsym(library, "omp_get_thread_num") == reinterpret_cast<void*>(omp_get_thread_num);
}

// Empty if nothing speaks against it. ggml changes its interface without changing that interface's
// own version, so until the release is known to be ours, nothing else of ggml's is touched.
std::string objection() {
  const std::string version = ggml_version();
  if (version.substr(0, version.find('-')) != RVVGEMM_GGML_VERSION) {
    return "it was built for ggml " RVVGEMM_GGML_VERSION ", and the engine has " + version +
           ". Build it again from the engine's sources";
  }
  ggml_backend_reg* const cpu = ggml_backend_reg_by_name("CPU");
  if (cpu == nullptr) {
    return "the engine has not loaded ggml's CPU back end";
  }
  if (!shares_openmp_with(cpu)) {
    return "the engine has another OpenMP runtime, or none. Build both with one compiler, and ggml "
           "with GGML_OPENMP=ON";
  }
  const char* const take = adapter::setting("RVVGEMM_TAKE");
  return take == nullptr || std::string_view(take) == "all" ? "" : "RVVGEMM_TAKE can only be all";
}

bool accepts_engine() {
  static const bool accepted = [] {
    const std::string reason = objection();
    adapter::say("the ggml back end ", reason.empty() ? formats_taken() : "is not used: " + reason);
    return reason.empty();
  }();
  return accepted;
}

// A llama.cpp that is built as usual has its back ends linked in, and most of its programs then
// ignore GGML_BACKEND_PATH. Programs that it starts inherit LD_PRELOAD, and have no ggml.
[[gnu::constructor]] void register_if_preloaded() {
  const char* const preloaded = adapter::setting("LD_PRELOAD");
  if (preloaded == nullptr ||
      std::string_view(preloaded).find("libggml-rvvgemm") == std::string::npos ||
      dlsym(RTLD_DEFAULT, "ggml_version") == nullptr) {
    return;
  }
  const std::ios_base::Init streams;  // this may run before they are made
  if (ggml_backend_reg_count() == 0) {
    adapter::say(
        "this engine loads its back ends; name this one in GGML_BACKEND_PATH, not in LD_PRELOAD");
  } else if (accepts_engine()) {
    ggml_backend_register(registration());
  }
}

}  // namespace
}  // namespace rvvgemm::ggml

extern "C" int ggml_backend_score() { return rvvgemm::ggml::accepts_engine() ? 1 : 0; }

extern "C" ggml_backend_reg_t ggml_backend_init() { return rvvgemm::ggml::registration(); }
