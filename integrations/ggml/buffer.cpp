#include "ggml/buffer.h"

#include <ggml-backend-impl.h>
#include <sys/mman.h>

#include <cstring>
#include <deque>
#include <memory>
#include <mutex>
#include <utility>
#include <vector>

#include "adapter/say.h"
#include "adapter/tuning.h"
#include "ggml/embedding.h"
#include "ggml/formats.h"
#include "ggml/residence.h"

namespace rvvgemm::llama {
namespace {

// What a tensor's `extra` points to.
struct Contents {
  bool stays_plain = false;
  std::size_t bytes_written = 0;
  std::unique_ptr<PackedTensor> packed = nullptr;
  std::span<const std::byte> mapped_source = {};  // the same bytes in the model's file
  std::unique_ptr<StandIn> stand_in = nullptr;
};

struct Buffer {
  std::span<std::byte> memory;
  std::deque<Contents> contents = {};
  std::once_flag loaded = {};
  std::mutex unpacking = {};  // several contexts may share a model
};

Buffer& buffer_of(ggml_backend_buffer_t buffer) { return *static_cast<Buffer*>(buffer->context); }

Contents& contents_of(const ggml_tensor& tensor) {
  return *static_cast<Contents*>(owner_of(tensor).extra);
}

std::string layer_of(std::string_view name) {
  name = name.substr(0, name.rfind(".weight"));
  return adapter::printable(std::string(name.substr(name.rfind('.') + 1)));
}

constexpr std::size_t kAlignment = 64;

// Of one matrix of the tensor, or 0 if it cannot be packed.
std::size_t packed_bytes(const ggml_tensor& tensor) {
  std::size_t bytes = 0;
  if (const auto shape = shape_of(tensor)) {
    const rvvgemm_layout layout = adapter::layout_for(*shape);
    rvvgemm_packed_size(&*shape, &layout, &bytes);
  }
  return GGML_PAD(bytes, kAlignment);
}

std::size_t room_for(ggml_backend_buffer_type_t /*type*/, const ggml_tensor* tensor) {
  return std::max(packed_bytes(*tensor) * static_cast<std::size_t>(tensor->ne[2]),
                  ggml_nbytes(tensor));
}

// If packing refuses the rows, they stay plain and ggml multiplies them.
std::unique_ptr<PackedTensor> pack_in_place(const ggml_tensor& tensor, const void* rows) {
  const rvvgemm_shape shape = *shape_of(tensor);
  const rvvgemm_layout layout = adapter::layout_for(shape);
  const std::size_t bytes = packed_bytes(tensor);
  PackedTensor packed{{}, layer_of(tensor.name)};
  rvvgemm_status status = RVVGEMM_OK;
  for (std::size_t i = 0; std::cmp_less(i, tensor.ne[2]) && status == RVVGEMM_OK; ++i) {
    const rvvgemm_source source =
        source_of(tensor, static_cast<const std::byte*>(rows) + i * tensor.nb[2]);
    status =
        rvvgemm_pack(&shape, &layout, &source, static_cast<std::byte*>(tensor.data) + i * bytes,
                     bytes, &packed.weights.emplace_back());
  }
  if (status == RVVGEMM_OK) {
    return std::make_unique<PackedTensor>(std::move(packed));
  }
  adapter::say(adapter::printable(tensor.name), " is left to ggml: ",
               status == RVVGEMM_ERROR_SCALE ? "one of its scales is not finite"
                                             : rvvgemm_status_string(status));
  std::memcpy(tensor.data, rows, ggml_nbytes(&tensor));
  return nullptr;
}

std::vector<std::byte> plain_copy(const ggml_tensor& tensor) {
  std::vector<std::byte> rows(ggml_nbytes(&tensor));
  if (const PackedTensor* const packed = packed_form(tensor)) {
    for (std::size_t i = 0; i < packed->weights.size(); ++i) {
      rvvgemm_unpack(&packed->weights[i], &rows[i * tensor.nb[2]],
                     source_of(tensor, nullptr).stride);
    }
  } else {
    std::memcpy(rows.data(), tensor.data, rows.size());
  }
  return rows;
}

// A weight may arrive in pieces. It is packed once they add up to its size, and again after any
// more.
void set_tensor(ggml_backend_buffer_t /*buffer*/, ggml_tensor* tensor, const void* data,
                std::size_t offset, std::size_t size) {
  const ggml_tensor& owner = owner_of(*tensor);
  Contents& contents = contents_of(owner);
  contents.bytes_written += size;
  contents.stand_in.reset();
  if (contents.stays_plain || contents.bytes_written < ggml_nbytes(&owner)) {
    std::memcpy(static_cast<std::byte*>(tensor->data) + offset, data, size);
  } else if (size == ggml_nbytes(&owner)) {
    contents.packed = pack_in_place(owner, data);
  } else {
    std::vector<std::byte> rows = plain_copy(owner);
    std::memcpy(rows.data() + tensor->view_offs + offset, data, size);
    contents.packed = pack_in_place(owner, rows.data());
  }
  const std::span source(static_cast<const std::byte*>(data), size);
  if (release_if_mapped(source) && size == ggml_nbytes(&owner) && contents.packed) {
    contents.mapped_source = source;
    contents.stand_in =
        std::make_unique<StandIn>(owner.name, data, contents.packed->weights.front());
  }
}

void memset_tensor(ggml_backend_buffer_t buffer, ggml_tensor* tensor, std::uint8_t value,
                   std::size_t offset, std::size_t size) {
  set_tensor(buffer, tensor, std::vector(size, value).data(), offset, size);
}

// ggml reads a weight back to save a model, or to run another operation on it elsewhere.
void get_tensor(ggml_backend_buffer_t /*buffer*/, const ggml_tensor* tensor, void* data,
                std::size_t offset, std::size_t size) {
  if (const ggml_tensor& owner = owner_of(*tensor); packed_form(owner) != nullptr) {
    std::memcpy(data, plain_copy(owner).data() + tensor->view_offs + offset, size);
  } else {
    std::memcpy(data, static_cast<const std::byte*>(tensor->data) + offset, size);
  }
}

ggml_status init_tensor(ggml_backend_buffer_t buffer, ggml_tensor* tensor) {
  if (tensor->view_src == nullptr) {
    tensor->extra = &buffer_of(buffer).contents.emplace_back(Contents{!shape_of(*tensor)});
  }
  return GGML_STATUS_SUCCESS;
}

void clear(ggml_backend_buffer_t buffer, std::uint8_t value) {
  for (Contents& contents : buffer_of(buffer).contents) {
    contents = {contents.stays_plain};
  }
  std::memset(buffer_of(buffer).memory.data(), value, buffer->size);
}

ggml_backend_buffer_t allocate(ggml_backend_buffer_type_t type, std::size_t size) {
  void* const memory =
      mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (memory == MAP_FAILED) {
    return nullptr;
  }
  madvise(memory, size, MADV_HUGEPAGE);  // each token goes through all of it
  ggml_backend_buffer_i functions{};
  functions.free_buffer = [](ggml_backend_buffer_t buffer) {
    munmap(buffer_of(buffer).memory.data(), buffer->size);
    delete &buffer_of(buffer);
  };
  functions.get_base = [](ggml_backend_buffer_t buffer) -> void* {
    return buffer_of(buffer).memory.data();
  };
  functions.init_tensor = init_tensor;
  functions.memset_tensor = memset_tensor;
  functions.set_tensor = set_tensor;
  functions.get_tensor = get_tensor;
  functions.clear = clear;
  return ggml_backend_buffer_init(type, functions,
                                  new Buffer{{static_cast<std::byte*>(memory), size}}, size);
}

// It does not claim to be host memory, since ggml would then read packed weights as plain ones.
// Members are set by name, since ggml adds optional ones from release to release.
constinit ggml_backend_buffer_type our_type = [] {
  ggml_backend_buffer_type made{};
  made.iface.get_name = [](ggml_backend_buffer_type_t) { return "CPU_RVVGEMM"; };
  made.iface.alloc_buffer = allocate;
  made.iface.get_alignment = [](ggml_backend_buffer_type_t) { return kAlignment; };
  made.iface.get_alloc_size = room_for;
  return made;
}();

}  // namespace

ggml_backend_buffer_type_t buffer_type() { return &our_type; }

bool is_in_our_buffer(const ggml_tensor* tensor) {
  const ggml_backend_buffer* const buffer = tensor != nullptr ? owner_of(*tensor).buffer : nullptr;
  return buffer != nullptr && buffer->buft == &our_type;
}

const PackedTensor* packed_form(const ggml_tensor& tensor) {
  return contents_of(tensor).packed.get();
}

void make_plain(const ggml_tensor& tensor) {
  const ggml_tensor& owner = owner_of(tensor);
  const std::scoped_lock lock(buffer_of(owner.buffer).unpacking);
  if (packed_form(owner) != nullptr) {
    std::memcpy(owner.data, plain_copy(owner).data(), ggml_nbytes(&owner));
  }
  contents_of(owner) = {.stays_plain = true};
}

// llama.cpp locks its mapping up to the last tensor that stays there, which brings ours back.
void finish_loading(const ggml_tensor& tensor) {
  Buffer& buffer = buffer_of(owner_of(tensor).buffer);
  std::call_once(buffer.loaded, [&buffer] {
    if (engine_locks_memory()) {
      for (const Contents& contents : buffer.contents) {
        release_if_mapped(contents.mapped_source);
      }
      lock_in_memory(buffer.memory);
    }
  });
}

}  // namespace rvvgemm::llama
