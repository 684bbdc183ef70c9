// What the back end needs of ggml's CPU back end. An engine may load that with local symbols, so
// nothing can be linked against it.
#pragma once

#include <ggml-cpu/traits.h>

#include <string>
#include <vector>

namespace rvvgemm::llama {

struct Cpu {
  ggml_backend_reg_t registration;
  ggml_backend_dev_t device;
  std::vector<ggml_backend_buffer_type_t>* extra_types;  // the first to accept a weight gets it
  void (*barrier)(ggml_threadpool*);

  template <class Function>
  [[nodiscard]] Function function(const char* name) const {
    return reinterpret_cast<Function>(ggml_backend_reg_get_proc_address(registration, name));
  }
};

// Gives the reason if the back end does not fit this engine. Otherwise cpu() serves from then on.
std::string find_cpu();

const Cpu& cpu();

}  // namespace rvvgemm::llama
