// How the back end gets into an engine, and when it declines to.
#include <dlfcn.h>

#include <string_view>

#include "adapter/say.h"
#include "adapter/setting.h"
#include "ggml/cpu.h"
#include "ggml/extra_type.h"
#include "ggml/taking.h"

namespace rvvgemm::llama {
namespace {

// Gives the reason if it stays out.
std::string join_engine() {
  if (const char* const take = adapter::setting("RVVGEMM_TAKE");
      take != nullptr && std::string_view(take) != "all") {
    return "RVVGEMM_TAKE can only be all";
  }
  if (std::string reason = find_cpu(); !reason.empty()) {
    return reason;
  }
  return add_extra_type() ? "" : "the engine loaded it after a model; load it first";
}

bool accepts_engine() {
  static const bool accepted = [] {
    const std::string reason = join_engine();
    adapter::say("the ggml back end ", reason.empty() ? what_is_taken() : "is not used: " + reason);
    return reason.empty();
  }();
  return accepted;
}

// A llama.cpp that is built as usual has its back ends linked in, and most of its programs then
// ignore GGML_BACKEND_PATH. Programs that it starts inherit LD_PRELOAD, and have no ggml.
[[gnu::constructor]] void join_if_preloaded() {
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
  } else {
    accepts_engine();
  }
}

}  // namespace
}  // namespace rvvgemm::llama

extern "C" int ggml_backend_score() { return rvvgemm::llama::accepts_engine() ? 1 : 0; }

// It has no device, since it is part of the CPU's. Without this, ggml would log a failure.
extern "C" ggml_backend_reg_t ggml_backend_init() {
  static ggml_backend_reg registration = [] {
    ggml_backend_reg made{};
    made.api_version = GGML_BACKEND_API_VERSION;
    made.iface.get_name = [](ggml_backend_reg_t) { return "RVVGEMM"; };
    made.iface.get_device_count = [](ggml_backend_reg_t) { return std::size_t{0}; };
    return made;
  }();
  return &registration;
}
