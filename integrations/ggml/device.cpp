// Members are set by name, since ggml adds optional ones from release to release.
#include "ggml/device.h"

#include <ggml-backend-impl.h>

#include <string_view>

#include "ggml/buffer.h"
#include "ggml/compute.h"

namespace rvvgemm::ggml {
namespace {

constexpr const char* kDescription = "librvvgemm's packed linear layers";

struct Backend : ggml_backend {
  int threads = GGML_DEFAULT_N_THREADS;
};

Backend& backend_of(ggml_backend_t backend) { return *static_cast<Backend*>(backend); }

void set_threads(ggml_backend_t backend, int threads) { backend_of(backend).threads = threads; }

ggml_backend_t make_backend(ggml_backend_dev_t device, const char* /*options*/) {
  static ggml_guid guid = "rvvgemm-backend";
  auto* const made = new Backend{};
  made->guid = &guid;
  made->device = device;
  made->iface.get_name = [](ggml_backend_t) { return kName; };
  made->iface.free = [](ggml_backend_t backend) { delete &backend_of(backend); };
  made->iface.graph_compute = [](ggml_backend_t backend, ggml_cgraph* graph) {
    return compute(graph, backend_of(backend).threads);
  };
  return made;
}

ggml_backend_device make_device() {
  ggml_backend_device made{};
  made.reg = registration();
  made.iface.get_name = [](ggml_backend_dev_t) { return kName; };
  made.iface.get_description = [](ggml_backend_dev_t) { return kDescription; };
  made.iface.get_memory = [](ggml_backend_dev_t, std::size_t* free, std::size_t* total) {
    *free = *total = 0;  // it has none of its own
  };
  made.iface.get_type = [](ggml_backend_dev_t) { return GGML_BACKEND_DEVICE_TYPE_ACCEL; };
  made.iface.get_props = [](ggml_backend_dev_t device, ggml_backend_dev_props* properties) {
    ggml_backend_dev_get_props(ggml_backend_dev_by_type(GGML_BACKEND_DEVICE_TYPE_CPU), properties);
    properties->name = kName;
    properties->description = kDescription;
    properties->type = ggml_backend_dev_type(device);
    properties->memory_free = properties->memory_total = 0;
    properties->caps.buffer_from_host_ptr = false;
  };
  made.iface.init_backend = make_backend;
  made.iface.get_buffer_type = buffer_type;
  made.iface.supports_op = supports;
  made.iface.supports_buft = [](ggml_backend_dev_t device, ggml_backend_buffer_type_t type) {
    return type == buffer_type(device) || ggml_backend_buft_is_host(type);
  };
  return made;
}

}  // namespace

ggml_backend_reg_t registration() {
  static ggml_backend_reg reg = [] {
    ggml_backend_reg made{};
    made.api_version = GGML_BACKEND_API_VERSION;
    made.iface.get_name = [](ggml_backend_reg_t) { return kName; };
    made.iface.get_device_count = [](ggml_backend_reg_t) { return std::size_t{1}; };
    made.iface.get_device = [](ggml_backend_reg_t, std::size_t) {
      static ggml_backend_device device = make_device();
      return &device;
    };
    made.iface.get_proc_address = [](ggml_backend_reg_t, const char* name) {
      return std::string_view(name) == "ggml_backend_set_n_threads"
                 ? reinterpret_cast<void*>(set_threads)
                 : nullptr;
    };
    return made;
  }();
  return &reg;
}

}  // namespace rvvgemm::ggml
