// One call of the library's code on small sizes, for QEMU to trace. The host names it, and the
// program in guest/ makes it.
#pragma once

#include <array>
#include <compare>
#include <cstdint>
#include <string_view>

namespace rvvtune {

// A field that does not bear on the call stays 0, so that many configs share a probe.
struct Probe {
  // NOLINTNEXTLINE(performance-enum-size): a probe is sent as 64-bit words.
  enum class Kind : std::int64_t {
    prepare,  // a row of `size` values of k, into cells of a tile of `rows`
    unpack,   // `rows` of `size` columns
    copy,     // the same
    stage,    // `size` values of k
    tile,     // `rows`, and `size` values of k; for a variant, `columns` too
    finish,   // `size` rows of `columns`
    driver,   // a whole call of `rows` x `columns` x `size`, without its routines
    pack,     // one panel of `columns`, and `size` values of k
  };

  Kind kind{};
  std::int64_t dtype = 0;
  std::int64_t x_type = 0;
  std::int64_t y_type = 0;
  std::int64_t group_size = 0;
  std::int64_t format = 0;
  std::int64_t method = 0;
  std::int64_t lmul = 0;
  std::int64_t unroll = 0;
  std::int64_t kb = 0;
  std::int64_t rows = 0;
  std::int64_t columns = 0;
  std::int64_t size = 0;
  std::int64_t twin = 0;
  std::int64_t variant = 0;  // the worker runs it
  std::int64_t row_scale = 0;
  // prepare: permuted. tile: with look-ahead, or on slabs the last K tile. finish: with bias.
  std::int64_t option = 0;
  std::int64_t prefetch = 0;  // tile: bytes in each iteration. driver: on.

  auto operator<=>(const Probe&) const = default;
};

// A probe is sent as these, in decimal.
using ProbeWords = std::array<std::int64_t, sizeof(Probe) / sizeof(std::int64_t)>;

// In a trace, each probe's instructions lie between functions with these in their symbols.
inline constexpr std::string_view kProbeStartSymbol = "probe_runs";
inline constexpr std::string_view kProbeEndSymbol = "probe_ends";

}  // namespace rvvtune
