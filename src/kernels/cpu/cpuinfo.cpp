#include "cpu/cpuinfo.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <bit>
#include <charconv>

namespace rvvgemm {
namespace {

constexpr std::uint64_t kTHead = 0x5b7;

struct KnownCore {
  std::uint64_t vendor;
  std::uint64_t arch;
  std::string_view maker;
  std::string_view model;
  Features hidden = {};  // it has these, though vendor kernels leave them out of the ISA string
  std::string_view in_uarch = {};  // see is_same_core
};

// Linux's tools/perf/pmu-events/arch/riscv/mapfile.csv has the IDs of those from the C920v2 on.
constexpr std::array kKnownCores{
    KnownCore{0x710, 0x8000000058000001, "SpacemiT", "X60", {Feature::zvfh}},
    KnownCore{0x710, 0x8000000058000002, "SpacemiT", "X100", {Feature::zvfh}},
    KnownCore{0x710, 0x8000000041000002, "SpacemiT", "A100", {Feature::zvfh}},
    KnownCore{kTHead, 0x8000000009140d00, "T-Head", "C908", {Feature::zvfh}},
    KnownCore{0x489, 0x8000000000000007, "SiFive", "U74"},
    KnownCore{kTHead, 0x80000000090c0d00, "T-Head", "C920v2", {}, "c920"},
    KnownCore{0x489, 0x8000000000000008, "SiFive", "P550", {}, "p550"},
    KnownCore{0x67e, 0x80000000db000080, "StarFive", "Dubhe-80", {}, "dubhe-80"},
    KnownCore{0x67e, 0x80000000db000090, "StarFive", "Dubhe-90", {}, "dubhe-90"},
    KnownCore{0x31e, 0x8000000000008a45, "Andes", "AX45", {}, "ax45"},
    KnownCore{0x602, 3, "OpenHW", "CVA6", {}, "cva6"},
};

std::string_view trim(std::string_view text) {
  constexpr std::string_view kBlank = " \t\r\n";
  text.remove_prefix(std::min(text.find_first_not_of(kBlank), text.size()));
  return text.substr(0, text.find_last_not_of(kBlank) + 1);
}

std::uint64_t parse_hex(std::string_view text) {
  text.remove_prefix(text.starts_with("0x") ? 2 : 0);
  std::uint64_t value = 0;
  std::from_chars(text.data(), text.data() + text.size(), value, 16);
  return value;
}

// Cuts what does not fit.
template <std::size_t Size>
void append(std::array<char, Size>& text, std::string_view more) {
  const std::size_t used = std::string_view(text.data()).size();
  more.copy(text.data() + used, Size - 1 - used);
}

// Adds a hart's kind of core, unless the name already has it. `known` may be null.
void add_kind(CoreName& name, const KnownCore* known, std::string_view own_name) {
  const std::string_view model = known != nullptr ? known->model : own_name;
  if (name[0] == '\0' && known != nullptr) {
    append(name, known->maker);
    append(name, " ");
    append(name, model);
  } else if (std::string_view(name.data()).find(model) == std::string_view::npos) {
    append(name, name[0] == '\0' ? "" : "+");
    append(name, model);
  }
}

}  // namespace

bool is_same_core(std::string_view now, std::string_view stored) {
  return now == stored || std::ranges::any_of(kKnownCores, [&](const KnownCore& core) {
           return !core.in_uarch.empty() && now.ends_with(core.model) &&
                  (stored == "unknown" || stored.find(core.in_uarch) != std::string_view::npos);
         });
}

std::string_view cpuinfo_value(std::string_view line, std::string_view key) {
  const std::size_t colon = line.find(':');
  if (colon == std::string_view::npos || trim(line.substr(0, colon)) != key) {
    return {};
  }
  return trim(line.substr(colon + 1));
}

void CpuinfoParser::read_line(std::string_view line) {
  const auto value = [line](std::string_view key) { return cpuinfo_value(line, key); };
  if (!value("processor").empty()) {
    end_hart();
    ++facts_.harts;
  } else if (!value("isa").empty()) {
    read_isa(value("isa"));
  } else if (!value("mvendorid").empty()) {
    hart_.vendor = parse_hex(value("mvendorid"));
  } else if (!value("marchid").empty()) {
    hart_.arch = parse_hex(value("marchid"));
  } else if (value("cpu-vector").starts_with("0.7")) {
    hart_.draft_vector = true;
  } else if (hart_.name[0] == '\0') {
    append(hart_.name, value("model name"));
    append(hart_.name, value("uarch"));
  }
}

void CpuinfoParser::read_isa(std::string_view isa) {
  hart_.has_isa = true;
  isa.remove_prefix(std::min(isa.find_first_not_of("rv0123456789"), isa.size()));
  const std::string_view letters = isa.substr(0, isa.find_first_of("_zx"));
  const bool thead_vector = isa.find("xtheadvector") != std::string_view::npos;
  hart_.v = thead_vector || letters.find('v') != std::string_view::npos;
  // Linux stopped printing the privilege letter "u" before it supported RVV 1.0.
  hart_.draft_vector |= letters.ends_with('u') || thead_vector;
  while (!isa.empty()) {
    const std::string_view extension = isa.substr(0, isa.find('_'));
    if (extension.starts_with('z')) {
      hart_.listed.add(features_named(std::array{extension}));
    }
    isa.remove_prefix(std::min(extension.size() + 1, isa.size()));
  }
}

void CpuinfoParser::end_hart() {
  const auto* known = std::ranges::find_if(kKnownCores, [this](const KnownCore& core) {
    return core.vendor == hart_.vendor && core.arch == hart_.arch;
  });
  const bool is_known = known != kKnownCores.end();
  if (const auto cpu = static_cast<std::size_t>(facts_.harts - 1);
      is_known && cpu < models_.size()) {
    models_[cpu] = known->model;
  }
  add_kind(facts_.core, is_known ? known : nullptr, hart_.name.data());

  if (hart_.has_isa) {
    // T-Head's cores with the draft extension all report marchid 0.
    const bool draft = hart_.draft_vector || (hart_.vendor == kTHead && hart_.arch == 0);
    RvvVersion rvv = RvvVersion::none;
    if (hart_.v) {
      rvv = draft ? RvvVersion::v0_7_1 : RvvVersion::v1_0;
    }
    Features present = hart_.listed;
    present.add(is_known ? known->hidden : Features());
    if (facts_.harts_with_isa++ == 0) {
      facts_.rvv = rvv;
      facts_.features = facts_.listed = present;
    }
    facts_.rvv = std::min(facts_.rvv, rvv);
    facts_.features.keep_only(rvv == RvvVersion::v1_0 ? present : Features());
    facts_.listed.keep_only(rvv == RvvVersion::v1_0 ? hart_.listed : Features());
  }
  hart_ = {};
}

bool CpuinfoParser::is_chip(const Chip& chip) const {
  bool same = std::popcount(chip.cpus_with({})) == facts_.harts;
  for (int cpu = 0; same && cpu < facts_.harts; ++cpu) {
    same = models_[static_cast<std::size_t>(cpu)] == chip.classes[chip.class_of_cpu(cpu)].model;
  }
  return same;
}

CpuFacts CpuinfoParser::finish(std::span<const Chip> chips) {
  end_hart();
  for (const Chip& chip : chips) {
    facts_.chip = is_chip(chip) ? chip : facts_.chip;
  }
  append(facts_.core, facts_.core.front() == '\0' ? "unknown" : "");
  return facts_;
}

CpuFacts read_this_cpuinfo() {
  CpuinfoParser parser;
  const int file = open("/proc/cpuinfo", O_RDONLY | O_CLOEXEC);
  if (file < 0) {
    return parser.finish();
  }
  std::array<char, 4096> chunk{};
  std::array<char, 2048> line{};
  std::size_t length = 0;
  ssize_t count = 0;
  while ((count = read(file, chunk.data(), chunk.size())) > 0) {
    for (const char letter : std::string_view(chunk.data(), static_cast<std::size_t>(count))) {
      if (letter == '\n') {
        parser.read_line({line.data(), length});
        length = 0;
      } else if (length < line.size()) {
        line[length++] = letter;
      }
    }
  }
  close(file);
  return parser.finish();
}

}  // namespace rvvgemm
