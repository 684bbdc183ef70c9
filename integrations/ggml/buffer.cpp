#include "ggml/buffer.h"

#include <ggml-backend-impl.h>

#include <cstdlib>
#include <cstring>
#include <map>
#include <memory>
#include <vector>

#include "adapter/say.h"
#include "adapter/tuning.h"
#include "ggml/formats.h"

namespace rvvgemm::ggml {
namespace {

constexpr std::size_t kAlignment = 64;

struct Contents {
  std::size_t bytes_written = 0;
  std::optional<PackedTensor> packed;
};

struct Buffer {
  std::unique_ptr<void, decltype(&std::free)> memory;
  std::map<const void*, Contents> weights = {};  // by their data
};

Buffer& buffer_of(ggml_backend_buffer_t buffer) { return *static_cast<Buffer*>(buffer->context); }

// A view shares the bytes of another tensor.
const ggml_tensor& owner_of(const ggml_tensor* tensor) {
  return *(tensor->view_src != nullptr ? tensor->view_src : tensor);
}

std::string layer_of(std::string_view name) {
  name = name.substr(0, name.rfind(".weight"));
  return adapter::printable(std::string(name.substr(name.rfind('.') + 1)));
}

std::size_t room_for(ggml_backend_buffer_type_t /*type*/, const ggml_tensor* tensor) {
  std::size_t packed = 0;
  if (const auto shape = shape_of(*tensor)) {
    const rvvgemm_layout layout = adapter::layout_for(*shape);
    rvvgemm_packed_size(&*shape, &layout, &packed);
  }
  return std::max(packed, ggml_nbytes(tensor));
}

// Leaves the rows plain if packing refuses them. A product with them then fails, and says why.
std::optional<PackedTensor> pack_in_place(const ggml_tensor& tensor, const void* rows) {
  const rvvgemm_shape shape = *shape_of(tensor);
  const rvvgemm_layout layout = adapter::layout_for(shape);
  const rvvgemm_source source = source_of(tensor, rows);
  PackedTensor packed{{}, layer_of(tensor.name)};
  if (rvvgemm_pack(&shape, &layout, &source, tensor.data, room_for(nullptr, &tensor),
                   &packed.weight) == RVVGEMM_OK) {
    return packed;
  }
  std::memcpy(tensor.data, rows, ggml_nbytes(&tensor));
  return std::nullopt;
}

std::vector<std::byte> plain_copy(const ggml_tensor& tensor) {
  std::vector<std::byte> rows(ggml_nbytes(&tensor));
  if (const PackedTensor* const packed = packed_form(tensor)) {
    rvvgemm_unpack(&packed->weight, rows.data(), source_of(tensor, nullptr).stride);
  } else {
    std::memcpy(rows.data(), tensor.data, rows.size());
  }
  return rows;
}

// A weight may arrive in pieces. It is packed once they add up to its size, and again after any
// more.
void set_tensor(ggml_backend_buffer_t buffer, ggml_tensor* tensor, const void* data,
                std::size_t offset, std::size_t size) {
  const ggml_tensor& owner = owner_of(tensor);
  if (buffer->usage != GGML_BACKEND_BUFFER_USAGE_WEIGHTS || !shape_of(owner)) {
    std::memcpy(static_cast<std::byte*>(tensor->data) + offset, data, size);
    return;
  }
  Contents& contents = buffer_of(buffer).weights[owner.data];
  contents.bytes_written += size;
  if (size == ggml_nbytes(&owner)) {
    contents.packed = pack_in_place(owner, data);
  } else if (contents.bytes_written < ggml_nbytes(&owner)) {
    std::memcpy(static_cast<std::byte*>(tensor->data) + offset, data, size);
  } else {
    std::vector<std::byte> rows = plain_copy(owner);
    std::memcpy(rows.data() + tensor->view_offs + offset, data, size);
    contents.packed = pack_in_place(owner, rows.data());
  }
}

void memset_tensor(ggml_backend_buffer_t buffer, ggml_tensor* tensor, std::uint8_t value,
                   std::size_t offset, std::size_t size) {
  set_tensor(buffer, tensor, std::vector(size, value).data(), offset, size);
}

// ggml reads a weight back to save a model, or to run another operation on it elsewhere.
void get_tensor(ggml_backend_buffer_t /*buffer*/, const ggml_tensor* tensor, void* data,
                std::size_t offset, std::size_t size) {
  if (const ggml_tensor& owner = owner_of(tensor); packed_form(owner) != nullptr) {
    std::memcpy(data, plain_copy(owner).data() + tensor->view_offs + offset, size);
  } else {
    std::memcpy(data, static_cast<const std::byte*>(tensor->data) + offset, size);
  }
}

ggml_backend_buffer_t allocate(ggml_backend_buffer_type_t type, std::size_t size) {
  void* const memory = std::aligned_alloc(kAlignment, GGML_PAD(size, kAlignment));
  if (memory == nullptr) {
    return nullptr;
  }
  ggml_backend_buffer_i functions{};
  functions.free_buffer = [](ggml_backend_buffer_t buffer) { delete &buffer_of(buffer); };
  functions.get_base = [](ggml_backend_buffer_t buffer) { return buffer_of(buffer).memory.get(); };
  functions.memset_tensor = memset_tensor;
  functions.set_tensor = set_tensor;
  functions.get_tensor = get_tensor;
  functions.clear = [](ggml_backend_buffer_t buffer, std::uint8_t value) {
    buffer_of(buffer).weights.clear();
    std::memset(buffer_of(buffer).memory.get(), value, buffer->size);
  };
  return ggml_backend_buffer_init(type, functions, new Buffer{{memory, std::free}}, size);
}

}  // namespace

// It does not claim to be host memory, since ggml would then read packed weights as plain ones.
ggml_backend_buffer_type_t buffer_type(ggml_backend_dev_t device) {
  static ggml_backend_buffer_type type = [device] {
    ggml_backend_buffer_type made{};
    made.iface.get_name = [](ggml_backend_buffer_type_t) { return kName; };
    made.iface.alloc_buffer = allocate;
    made.iface.get_alignment = [](ggml_backend_buffer_type_t) { return kAlignment; };
    made.iface.get_alloc_size = room_for;
    made.device = device;
    return made;
  }();
  return &type;
}

const PackedTensor* packed_form(const ggml_tensor& tensor) {
  if (tensor.buffer->iface.set_tensor != set_tensor) {
    return nullptr;
  }
  const auto& weights = buffer_of(tensor.buffer).weights;
  const auto found = weights.find(tensor.data);
  return found != weights.end() && found->second.packed ? &*found->second.packed : nullptr;
}

}  // namespace rvvgemm::ggml
