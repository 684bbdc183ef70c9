// --kernel and -D.
#pragma once

#include "cli/workload_options.h"

namespace rvvtune {

struct KernelOptions {
  Given file;
  std::vector<std::string> macros;

  void add_to(Command& command);

  // Gives the session the kernel, if there is one. The problems get the tile's dtype.
  void build(Session& session, FormatOptions& format) const;
};

}  // namespace rvvtune
