// Runs another program.
#pragma once

#include <sys/types.h>

#include <string>
#include <string_view>
#include <vector>

namespace rvvtune {

struct Finished {
  int status;  // 127 if it could not start, 128 + the signal if one ended it
  std::string out;
  std::string err;
};

// `command[0]` is looked up in PATH. No shell reads any of it. `descriptors` become the child's 0,
// 1 and so on. Gives an errno, or 0.
int start_process(const std::vector<std::string>& command, const std::vector<int>& descriptors,
                  pid_t& child);

// The same, to its end.
Finished run_process(const std::vector<std::string>& command, std::string_view input = {});

// Its stdout. Throws InputError with its stderr unless it succeeds.
std::string output_of(const std::vector<std::string>& command, std::string_view input = {});

}  // namespace rvvtune
