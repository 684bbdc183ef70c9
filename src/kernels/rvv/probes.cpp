// See Probes in backend/routines.h.
#include "rvv/routines.h"
#include "rvv/vector.h"

namespace rvvgemm::rvv {
namespace {

template <class V>
RVV_INLINE void keep(V value) {
  asm volatile("" : : "vr"(value));
}

// Six independent sums, as in a tile, hide the multiplier's latency.
template <class Sums, class Weights, class Mac>
RVV_INLINE double multiply(size_t rounds, const Mac& mac) {
  const size_t vl = Sums::lanes();
  const auto weights = Weights::splat(1, vl);
  return [&](auto... sums) RVV_LAMBDA {
    for (size_t round = 0; round < rounds; ++round) {
      ((sums = mac(sums, weights, vl)), ...);
    }
    (keep(sums), ...);
    return static_cast<double>(rounds * vl * sizeof...(sums));
  }(Sums::splat(1, vl), Sums::splat(2, vl), Sums::splat(3, vl), Sums::splat(4, vl),
         Sums::splat(5, vl), Sums::splat(6, vl));
}

}  // namespace

// FP16's widening product has FP32's rate, since both fill the same sums.
double multiply_probe(rvvgemm_dtype dtype, size_t rounds) {
  const auto widening = [](auto sums, auto weights, size_t vl)
                            RVV_LAMBDA { return __riscv_vwmacc(sums, 3, weights, vl); };
  const WeightFormat& format = *find_format(dtype);
  if (format.quantizes_x && format.block_bytes < format.block_k) {
    return multiply<Vector<std::int16_t, 4>, Vector<std::int8_t, 2>>(rounds, widening);
  }
  if (format.quantizes_x) {
    return multiply<Vector<std::int32_t, 4>, Vector<std::int16_t, 2>>(rounds, widening);
  }
  return multiply<Vector<float, 4>, Vector<float, 4>>(
      rounds, [](auto sums, auto weights, size_t vl)
                  RVV_LAMBDA { return multiply_add(sums, 0.5F, weights, vl); });
}

void read_probe(const std::byte* data, size_t bytes, size_t streams) {
  using Bytes = Vector<std::uint8_t, 8>;
  const size_t vl = Bytes::lanes();
  const size_t length = bytes / streams;
  for (size_t offset = 0; offset < length; offset += vl) {
    for (size_t start = 0; start < bytes; start += length) {
      keep(Bytes::load(data + start + offset, vl));
    }
  }
}

}  // namespace rvvgemm::rvv
