// Preloaded, it makes ggml pass for another build. OTHER_GGML says in what: "version", "commit" or
// "structures".
#include <dlfcn.h>
#include <ggml-backend-impl.h>

#include <cstdlib>
#include <string_view>

namespace {

bool differs_in(std::string_view what) {
  const char* const chosen = std::getenv("OTHER_GGML");
  return chosen != nullptr && chosen == what;
}

template <class Function>
auto real(Function* /*ours*/, const char* name) {
  return reinterpret_cast<Function*>(dlsym(RTLD_NEXT, name))();
}

}  // namespace

const char* ggml_version() {
  return differs_in("version") ? "0.9.4" : real(ggml_version, "ggml_version");
}

const char* ggml_commit() {
  return differs_in("commit") ? "1234abc" : real(ggml_commit, "ggml_commit");
}

// With one more function in its table, its last would lie where our headers have the context.
ggml_backend_buffer_type_t ggml_backend_cpu_buffer_type() {
  ggml_backend_buffer_type* const type =
      real(ggml_backend_cpu_buffer_type, "ggml_backend_cpu_buffer_type");
  type->context = differs_in("structures") ? type : nullptr;
  return type;
}
