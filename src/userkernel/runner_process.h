// A runner, as a child process.
#pragma once

#include "machine/conversation.h"
#include "userkernel/messages.h"

namespace rvvtune {

class RunnerProcess {
 public:
  // What the child prints goes to stderr.
  explicit RunnerProcess(const std::vector<std::string>& command);

  // Throws KernelFault if the tile ends the child, and std::runtime_error if anything else does.
  Answer ask(Request request);

  // Throws KernelFault if the result is wrong too, since no config of such a tile may win.
  Verdict verify(const Problem& problem, const Config& config);

 private:
  [[noreturn]] void explain_death(Verb during);

  Conversation runner_;
};

}  // namespace rvvtune
