// What a /proc/cpuinfo text says about the cores, including what old kernels hide.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>

#include "cpu/features.h"

namespace rvvgemm {

enum class RvvVersion : std::uint8_t { none, v0_7_1, v1_0 };

using CoreName =
    std::array<char, 96>;  // null-terminated; kinds of core in a chip are joined by "+"

// By default the K1's.
struct Caches {
  std::uint32_t l1d_bytes = 32 << 10;
  std::uint32_t l2_bytes = 512 << 10;
  std::uint32_t cores_per_l2 = 4;
};

struct CpuFacts {
  CoreName core{};
  int harts = 0;
  int harts_with_isa = 0;
  RvvVersion rvv = RvvVersion::none;
  Features features;              // that every hart has
  Features listed;                // of those, the ones that the kernel names
  std::optional<Caches> caches;   // if the core is known
  std::uint64_t matrix_cpus = 0;  // a bit for each CPU that has the matrix unit
};

// Takes the text a line at a time, since the library may not allocate room for all of it.
class CpuinfoParser {
 public:
  void read_line(std::string_view line);
  [[nodiscard]] CpuFacts finish();

 private:
  struct Hart {
    bool has_isa = false;
    bool v = false;
    Features listed;
    bool draft_vector = false;
    std::uint64_t vendor = 0;
    std::uint64_t arch = 0;
    std::array<char, 64> name{};
  };

  void read_isa(std::string_view isa);
  void end_hart();

  Hart hart_;
  int x60_harts_ = 0;
  CpuFacts facts_;
};

// For what reads a stored file. Release 1 called some cores by their "uarch" line, or "unknown".
bool is_same_core(std::string_view now, std::string_view stored);

// The value of a "key : value" line, if the key is `key`; otherwise empty.
std::string_view cpuinfo_value(std::string_view line, std::string_view key);

CpuFacts read_this_cpuinfo();

// From a folder such as /sys/devices/system/cpu/cpu0/cache. Nothing unless it has both levels.
std::optional<Caches> read_caches(const char* folder);

}  // namespace rvvgemm
