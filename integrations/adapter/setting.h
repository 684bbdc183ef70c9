// An unmodified engine has no options for an adapter, so its settings are environment variables.
#pragma once

#include <cstdlib>

namespace rvvgemm::adapter {

// Null if it is unset or empty.
inline const char* setting(const char* name) {
  const char* const value = std::getenv(name);
  return value != nullptr && *value != '\0' ? value : nullptr;
}

}  // namespace rvvgemm::adapter
