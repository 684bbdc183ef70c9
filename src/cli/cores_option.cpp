#include "cli/cores_option.h"

#include <memory>

#include "machine/classes.h"
#include "run/signals.h"

namespace rvvtune {

void add_cores(Command& command, const Given* simulate) {
  const auto kind = std::make_shared<Given>();
  command.add("--cores", kind.get(), "CLASS", "general, or ai for the A100 cores of a SpacemiT K3");
  command.parse = [kind, simulate, parse = command.parse] {
    parse();
    if (*kind && simulate != nullptr && *simulate && lower_case(**kind) != rvvgemm::kGeneralCores) {
      throw InputError("--cores {}: --simulate has no model of such cores; run it on the board",
                       **kind);
    }
    if (const auto wanted = *kind ? class_to_enter(**kind) : std::nullopt) {
      enter(*wanted);
      start_again();
    }
  };
}

}  // namespace rvvtune
