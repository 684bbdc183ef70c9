// A runner, as a child process.
#pragma once

#include <sys/types.h>

#include <cstdio>

#include "userkernel/messages.h"

namespace rvvtune {

class RunnerProcess {
 public:
  // What the child prints goes to stderr.
  explicit RunnerProcess(const std::vector<std::string>& command);
  RunnerProcess(const RunnerProcess&) = delete;
  RunnerProcess& operator=(const RunnerProcess&) = delete;
  ~RunnerProcess();

  // Throws KernelFault if the tile ends the child, and std::runtime_error if anything else does.
  Answer ask(const Request& request);

  // Throws KernelFault if the result is wrong too, since no config of such a tile may win.
  Verdict verify(const Problem& problem, const Config& config);

 private:
  [[noreturn]] void explain_death(Verb during);

  pid_t child_ = 0;
  FILE* socket_ = nullptr;
};

}  // namespace rvvtune
