// --kernel and -D.
#pragma once

#include "cli/workload_options.h"

namespace rvvtune {

struct KernelOptions {
  Given file;
  std::vector<std::string> macros;

  void add_to(Command& command);

  // Null without --kernel. The problems get the tile's dtype.
  [[nodiscard]] std::unique_ptr<UserKernel> build(const Session& session,
                                                  FormatOptions& format) const;

  [[nodiscard]] NamedFile as_input() const { return {"your kernel", file}; }
};

}  // namespace rvvtune
