#include "ggml/embedding.h"

#include <map>
#include <mutex>
#include <string>
#include <vector>

#include "ggml/formats.h"

namespace rvvgemm::llama {
namespace {

struct Entry {
  std::string name;
  rvvgemm_weight packed;
};

struct StandIns {
  std::mutex mutex;
  std::map<const void*, Entry> by_source;
};

// An engine may free its model after static objects are gone.
StandIns& stand_ins() {
  static auto* const all = new StandIns;
  return *all;
}

// The address is not enough. llama.cpp unmaps the sources that it no longer reads, and another
// model may be mapped there.
std::optional<rvvgemm_weight> stand_in_for(const ggml_tensor& table) {
  const std::scoped_lock lock(stand_ins().mutex);
  const auto found = stand_ins().by_source.find(table.data);
  if (found == stand_ins().by_source.end() || found->second.name != table.name) {
    return std::nullopt;
  }
  const rvvgemm_shape& ours = found->second.packed.shape;
  const std::optional<rvvgemm_shape> shape = shape_of(table);
  const bool same = ggml_is_matrix(&table) && shape && shape->dtype == ours.dtype &&
                    shape->n == ours.n && shape->k == ours.k;
  return same ? std::optional(found->second.packed) : std::nullopt;
}

}  // namespace

StandIn::StandIn(const char* name, const void* source, const rvvgemm_weight& packed)
    : source_(source) {
  const std::scoped_lock lock(stand_ins().mutex);
  stand_ins().by_source.emplace(source, Entry{name, packed});
}

StandIn::~StandIn() {
  const std::scoped_lock lock(stand_ins().mutex);
  stand_ins().by_source.erase(source_);
}

bool look_up_rows(const ggml_compute_params& pool, ggml_tensor& node) {
  const ggml_tensor& table = *node.src[0];
  const ggml_tensor& tokens = *node.src[1];
  const std::optional<rvvgemm_weight> packed = stand_in_for(table);
  if (!packed || !ggml_is_contiguous(&tokens) || !ggml_is_contiguous(&node)) {
    return false;
  }
  const ggml_to_float_t to_float = ggml_get_type_traits(table.type)->to_float;  // null for F32
  const std::int64_t stride = source_of(table, nullptr).stride;
  std::vector<std::byte> row(table.nb[1]);
  for (std::int64_t i = pool.ith; i < ggml_nelements(&tokens); i += pool.nth) {
    float* const out = static_cast<float*>(node.data) + i * table.ne[0];
    const rvvgemm_status status =
        rvvgemm_unpack_rows(&*packed, static_cast<const std::int32_t*>(tokens.data)[i], 1,
                            to_float != nullptr ? static_cast<void*>(row.data()) : out, stride);
    GGML_ASSERT(status == RVVGEMM_OK);
    if (to_float != nullptr) {
      to_float(row.data(), out, table.ne[0]);
    }
  }
  return true;
}

}  // namespace rvvgemm::llama
