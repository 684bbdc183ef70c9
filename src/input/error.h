// Bad usage or input, which ends a command with status 2.
#pragma once

#include <cerrno>
#include <stdexcept>
#include <string>
#include <utility>

#include "input/lists.h"

namespace rvvtune {

// The message names the input, the cause and the way out.
class InputError : public std::runtime_error {
 public:
  template <class... Args>
  explicit InputError(fmt::format_string<Args...> format, Args&&... args)
      : std::runtime_error(fmt::format(format, std::forward<Args>(args)...)) {}
};

// Whether an errno comes from the machine's state, such as a full disk, and not from what the user
// gave.
inline bool is_machine_fault(int error) {
  return error == ENOSPC || error == EDQUOT || error == EFBIG || error == EIO || error == ENOMEM ||
         error == EMFILE || error == ENFILE;
}

// For a machine's fault it throws std::runtime_error, which ends a command with status 3.
[[noreturn]] inline void throw_for_errno(int error, const std::string& message) {
  if (is_machine_fault(error)) {
    throw std::runtime_error(message);
  }
  throw InputError("{}", message);
}

}  // namespace rvvtune
