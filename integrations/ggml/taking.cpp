#include "ggml/taking.h"

#include <unistd.h>

#include <algorithm>
#include <cstdint>
#include <map>
#include <mutex>
#include <string_view>
#include <utility>

#include "adapter/choice.h"
#include "adapter/say.h"
#include "adapter/setting.h"
#include "adapter/tuning.h"
#include "ggml/cpu.h"
#include "ggml/formats.h"

namespace rvvgemm::llama {
namespace {

bool takes_all() { return adapter::setting("RVVGEMM_TAKE") != nullptr; }

// Our portable kernels have neither AVX-512 nor VNNI, so there only a race can tell.
bool ggml_goes_beyond_avx2() {
  const auto features = cpu().function<ggml_backend_get_features_t>("ggml_backend_get_features");
  for (const ggml_backend_feature* one = features(cpu().registration); one->name != nullptr;
       ++one) {
    if (const std::string_view name = one->name; name == "AVX512" || name == "AVX_VNNI") {
      return true;
    }
  }
  return false;
}

// Whether neither prefill nor decode loses to ggml's own code. docs/evidence.md has the figures.
bool usually_wins(ggml_type type) {
  constexpr std::int64_t kShortBlock = 32;
  const bool has_codebook = type == GGML_TYPE_IQ4_NL || type == GGML_TYPE_MXFP4;
  const std::string_view backend = rvvgemm_backend_name();
  return backend == "rvv" || (backend == "portable (AVX2)" && ggml_blck_size(type) == kShortBlock &&
                              !has_codebook && !ggml_goes_beyond_avx2());
}

// SpacemiT's code is the rival on its chips. Where nothing says that we beat it, only a race can.
ggml_backend_buffer_type_t faster_vendor() {
  const auto found = std::ranges::find(*cpu().extra_types, std::string_view("CPU_RISCV64_SPACEMIT"),
                                       [](auto* type) { return ggml_backend_buft_name(type); });
  return found == cpu().extra_types->end() || adapter::outruns_vendor() ? nullptr : *found;
}

bool would_accept(ggml_backend_buffer_type_t type, ggml_tensor product) {
  ggml_backend_buffer buffer{};
  buffer.buft = type;
  ggml_tensor w = *product.src[0];
  w.buffer = &buffer;
  product.src[0] = &w;
  return ggml_backend_dev_supports_op(cpu().device, &product);
}

// A mixture that is larger than the memory still runs from its mapped file, since a token reads
// little of it. Packed experts cannot be paged in from there. llama.cpp asks about a tensor more
// than once, so they count by their names.
bool has_room_for(const ggml_tensor& experts) {
  constexpr double kShareOfMemory = 0.75;
  static std::mutex mutex;
  static std::map<std::string, double> taken;
  static bool said = false;
  const std::scoped_lock lock(mutex);
  taken.erase(experts.name);
  auto bytes = static_cast<double>(ggml_nbytes(&experts));
  for (const auto& [name, size] : taken) {
    bytes += size;
  }
  if (bytes <=
      kShareOfMemory * static_cast<double>(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE))) {
    taken.emplace(experts.name, ggml_nbytes(&experts));
    return true;
  }
  if (!std::exchange(said, true)) {
    adapter::say("packed experts would not fit the memory, so ", adapter::printable(experts.name),
                 " and any further ones are left to ggml");
  }
  return false;
}

bool wins(const ggml_tensor& product, const rvvgemm_shape& shape) {
  for (const auto& [raced, leave_to_engine] : adapter::loaded_races()) {
    if (raced.dtype == shape.dtype && raced.n == shape.n && raced.k == shape.k) {
      return leave_to_engine == 0;
    }
  }
  ggml_backend_buffer_type* const vendor = faster_vendor();
  return usually_wins(product.src[0]->type) &&
         (vendor == nullptr || !would_accept(vendor, product));
}

}  // namespace

bool takes(const ggml_tensor& product) {
  const std::optional<rvvgemm_shape> shape = shape_of(*product.src[0]);
  return shape && (takes_all() || wins(product, *shape)) &&
         (product.op != GGML_OP_MUL_MAT_ID || has_room_for(*product.src[0]));
}

std::string what_is_taken() {
  std::string taken;
  std::string left;
  for (int index = 0; index < GGML_TYPE_COUNT; ++index) {
    const auto type = static_cast<ggml_type>(index);
    if (const auto dtype = dtype_of(type)) {
      (takes_all() || usually_wins(type) ? taken : left) +=
          std::string(" ") + rvvgemm_dtype_name(*dtype);
    }
  }
  taken = taken.empty() ? " nothing" : taken;
  if (!takes_all() && faster_vendor() != nullptr) {
    taken += ", unless SpacemiT's code accepts the weight";
  }
  if (const auto races = adapter::loaded_races(); !takes_all() && !races.empty()) {
    return "takes the " +
           std::to_string(std::ranges::count(races, 0, &rvvgemm_race::leave_to_engine)) + " of " +
           std::to_string(races.size()) +
           " kinds of weight that it won in the tuning's race; of others it takes" + taken;
  }
  return "takes" + taken +
         (left.empty() ? ""
                       : "; leaves" + left +
                             " to ggml, which may be faster here (rvvgemm-tune deploy finds out, "
                             "and RVVGEMM_TAKE=all takes them)");
}

}  // namespace rvvgemm::llama
