// What a /proc/cpuinfo text says about the cores, including what old kernels hide.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>

#include "cpu/chip.h"

namespace rvvgemm {

enum class RvvVersion : std::uint8_t { none, v0_7_1, v1_0 };

using CoreName =
    std::array<char, 96>;  // null-terminated; kinds of core in a chip are joined by "+"

struct CpuFacts {
  CoreName core{};
  int harts = 0;
  int harts_with_isa = 0;
  RvvVersion rvv = RvvVersion::none;
  Features features;  // that every hart has
  Features listed;    // of those, the ones that the kernel names
  Chip chip;
};

// Takes the text a line at a time, since the library may not allocate room for all of it.
class CpuinfoParser {
 public:
  void read_line(std::string_view line);
  [[nodiscard]] CpuFacts finish(std::span<const Chip> chips = known_chips());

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
  [[nodiscard]] bool is_chip(const Chip& chip) const;

  Hart hart_;
  std::array<std::string_view, 64> models_{};  // by CPU; empty where the core is not known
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
