#include "machine/classes.h"

#include <fcntl.h>
#include <unistd.h>

#include <bit>
#include <cstring>

#include "input/json.h"
#include "input/words.h"
#include "machine/units.h"

namespace rvvtune {
namespace {

// On real cores this runs no vector instruction.
rvvgemm::Chip own_chip() {
  return rvvgemm::is_emulated() ? rvvgemm::emulated_chip(rvvgemm::this_target().vlen)
                                : rvvgemm::this_cpu().chip;
}

// An errno, or 0.
int write_to(const char* file, std::string_view text) {
  const int opened = open(file, O_WRONLY | O_CLOEXEC);
  if (opened < 0) {
    return errno;
  }
  const int error = text.empty() || write(opened, text.data(), text.size()) >= 0 ? 0 : errno;
  close(opened);
  return error;
}

}  // namespace

std::vector<int> cpus_in(rvvgemm::CpuSet cpus) {
  std::vector<int> all;
  for (; cpus != 0; cpus &= cpus - 1) {
    all.push_back(std::countr_zero(cpus));
  }
  return all;
}

CoreClass own_class() {
  const rvvgemm::Chip chip = own_chip();
  return chip.classes[chip.class_of_worker(0)];
}

std::string chosen_kind() { return special_classes().empty() ? "" : own_class().kind; }

std::vector<CoreClass> special_classes() {
  const rvvgemm::Chip chip = own_chip();
  std::vector<CoreClass> special(chip.classes.begin(), chip.classes.end());
  std::erase_if(special, [](const CoreClass& one) { return one.entry == nullptr; });
  return special;
}

std::optional<CoreClass> class_to_enter(const std::string& word) {
  std::vector<std::string> kinds;
  for (const rvvgemm::Chip& chip : rvvgemm::known_chips()) {
    for (const CoreClass& one : chip.classes) {
      add_once(kinds, std::string(one.kind));
    }
  }
  const std::string kind = kinds[choose("--cores", word, kinds)];
  const CoreClass own = own_class();
  if (kind == own.kind) {
    return std::nullopt;
  }
  if (own.entry != nullptr) {
    throw InputError(
        "--cores {}: this process was started on the {} cores, and Linux offers no way back; start "
        "it from another shell",
        kind, own.kind);
  }
  for (const CoreClass& one : special_classes()) {
    if (kind == one.kind) {
      if (const std::string obstacle = obstacle_to(one); !obstacle.empty()) {
        throw InputError("--cores {}: {}", kind, obstacle);
      }
      return one;
    }
  }
  throw InputError(
      "--cores {}: this machine ({}) has no such cores; rvvgemm-tune info lists its own", kind,
      rvvgemm::this_cpu().core.data());
}

std::string obstacle_to(const CoreClass& wanted) {
  const int error = write_to(wanted.entry, "");
  return error == 0 ? ""
                    : fmt::format(
                          "cannot open {}: {}. The {} cores need SpacemiT's Linux, and a /proc "
                          "that can be written",
                          wanted.entry, std::strerror(error), wanted.kind);
}

void enter(const CoreClass& wanted) {
  if (const int error = write_to(wanted.entry, "0"); error != 0) {
    throw InputError("--cores {}: Linux refused the write to {}: {}", wanted.kind, wanted.entry,
                     std::strerror(error));
  }
  if (own_class().cpus != wanted.cpus) {
    throw InputError("--cores {}: after the write to {}, this process is still not on those cores",
                     wanted.kind, wanted.entry);
  }
}

Json classes_json(const rvvgemm::Chip& chip) {
  Json all = Json::array();
  for (const CoreClass& one : chip.classes) {
    if (one.cpus != 0) {
      all.push_back({{"class", one.kind},
                     {"core", one.model},
                     {"cpus", cpus_in(one.cpus)},
                     {"vlen", one.vlen},
                     {"unit", one.has_unit() ? Json(unit_name(one)) : Json()}});
    }
  }
  return all;
}

}  // namespace rvvtune
