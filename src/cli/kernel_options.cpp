#include "cli/kernel_options.h"

namespace rvvtune {

void KernelOptions::add_to(Command& command) {
  command.add("--kernel", &file, "FILE",
              "One tile of your own, in C++ or as assembly (.S); see rvvgemm/tile.h");
  command.add("-D", &macros, "NAME=LIST",
              "A macro of that file, and the values to try, such as ROWS=4,6,7");
}

void KernelOptions::build(Session& session, FormatOptions& format) const {
  if (!file) {
    if (!macros.empty()) {
      throw InputError("-D sets a macro of your own tile; give --kernel FILE too");
    }
    return;
  }
  session.build_kernel(*file, parse_macros(macros));
  const std::string own = dtype_name(session.kernel()->dtype());
  if (lower_case(format.dtype.value_or(own)) != own ||
      lower_case(format.head_dtype.value_or(own)) != own) {
    throw InputError("{} is a tile for {}; leave --dtype and --head-dtype out", *file, own);
  }
  format.dtype = own;
}

}  // namespace rvvtune
