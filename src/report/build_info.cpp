// What this program was built from and with.
#include <elf.h>
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <link.h>

#include <cstring>
#include <span>

#include "cpu/rounding.h"
#include "report/report.h"

namespace rvvtune {
namespace {

std::string id_in_notes(std::span<const unsigned char> notes) {
  while (notes.size() >= sizeof(Elf64_Nhdr)) {
    Elf64_Nhdr note{};
    std::memcpy(&note, notes.data(), sizeof note);
    const std::size_t start = sizeof note + rvvgemm::round_up(note.n_namesz, 4);
    if (note.n_type == NT_GNU_BUILD_ID) {
      return fmt::format("{:02x}", fmt::join(notes.subspan(start, note.n_descsz), ""));
    }
    notes = notes.subspan(std::min(notes.size(), start + rvvgemm::round_up(note.n_descsz, 4)));
  }
  return "";
}

std::string build_id() {
  std::string id;
  dl_iterate_phdr(
      [](dl_phdr_info* program, std::size_t /*size*/, void* out) {
        auto& found = *static_cast<std::string*>(out);
        for (const auto& segment : std::span(program->dlpi_phdr, program->dlpi_phnum)) {
          if (segment.p_type == PT_NOTE && found.empty()) {
            const std::uintptr_t address = program->dlpi_addr + segment.p_vaddr;
            // NOLINTNEXTLINE(performance-no-int-to-ptr): the loader gives addresses as numbers.
            const auto* notes = reinterpret_cast<const unsigned char*>(address);
            found = id_in_notes({notes, segment.p_memsz});
          }
        }
        return 1;  // the first object is the program
      },
      &id);
  return id;
}

}  // namespace

Build this_build() {
  return {RVVGEMM_VERSION, build_id(), RVVGEMM_COMPILER, RVVGEMM_KERNEL_COMPILER};
}

}  // namespace rvvtune
