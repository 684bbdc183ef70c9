#include "ggml/cpu.h"

#include <dlfcn.h>
#include <ggml-cpp.h>

#include <string_view>

ggml::cpu::tensor_traits::~tensor_traits() = default;
ggml::cpu::extra_buffer_type::~extra_buffer_type() = default;

namespace rvvgemm::llama {
namespace {

Cpu found_cpu{};

std::string up_to_dash(const std::string& text) { return text.substr(0, text.find('-')); }

// Git abbreviates a commit to a length of its own choice.
bool same_commit(const std::string& one, const std::string& other) {
  return !one.empty() && (one.starts_with(other) || other.starts_with(one));
}

// Whether what the engine makes looks as our headers say. That is the only evidence where an engine
// does not know its commit, as Debian's does not.
bool structures_agree() {
  constexpr std::size_t kBytes = 192;
  ggml_backend_buffer_type* const type = ggml_backend_cpu_buffer_type();
  if (type->iface.is_host == nullptr || type->device != nullptr || type->context != nullptr) {
    return false;
  }
  const ggml_backend_buffer_ptr buffer(ggml_backend_buft_alloc_buffer(type, kBytes));
  const ggml_context_ptr context(ggml_init({2 * ggml_tensor_overhead(), nullptr, true}));
  ggml_tensor* const w = ggml_new_tensor_2d(context.get(), GGML_TYPE_F32, 1, 1);
  const ggml_tensor* const y = ggml_mul_mat(context.get(), w, w);
  return buffer->buft == type && buffer->size == kBytes && y->op == GGML_OP_MUL_MAT &&
         y->src[1] == w && ggml_get_name(y) == y->name;
}

}  // namespace

// This interface has no version of its own, so until the engine is known to be the one that the
// back end was built for, nothing else of ggml's is touched.
std::string find_cpu() {
  const std::string remedy =
      ". Run rvvgemm-tune deploy again, or build the back end from the engine's own sources";
  if (const std::string version = ggml_version(); up_to_dash(version) != RVVGEMM_GGML_VERSION) {
    return "it was built for ggml " RVVGEMM_GGML_VERSION ", and the engine has " + version + remedy;
  }
  if (const std::string commit = up_to_dash(ggml_commit());
      commit != "unknown" && !same_commit(up_to_dash(RVVGEMM_GGML_COMMIT), commit)) {
    return "the engine has commit " + commit + " of ggml, and it was not built for that" + remedy +
           ". If it was, build it with -DRVVGEMM_GGML_COMMIT=" + commit;
  }
  ggml_backend_reg* const registration = ggml_backend_reg_by_name("CPU");
  if (registration == nullptr) {
    return "the engine has not loaded ggml's CPU back end";
  }
  if (registration->api_version != GGML_BACKEND_API_VERSION || !structures_agree()) {
    return "the engine's ggml has other structures than the one that it was built for" + remedy;
  }
  Dl_info file{};
  dladdr(reinterpret_cast<void*>(registration->iface.get_name), &file);
  void* const library = dlopen(file.dli_fname, RTLD_LAZY | RTLD_NOLOAD);
  void* const list = dlsym(library, "_Z39ggml_backend_cpu_get_extra_buffer_typesv");
  void* const barrier = dlsym(library, "ggml_barrier");
  if (list == nullptr || barrier == nullptr) {
    return "the engine's CPU back end does not export its barrier and its extra buffer types. "
           "Build llama.cpp with -DBUILD_SHARED_LIBS=ON";
  }
  found_cpu = {registration, ggml_backend_reg_dev_get(registration, 0),
               &reinterpret_cast<decltype(&ggml_backend_cpu_get_extra_buffer_types)>(list)(),
               reinterpret_cast<decltype(Cpu::barrier)>(barrier)};
  return "";
}

const Cpu& cpu() { return found_cpu; }

}  // namespace rvvgemm::llama
