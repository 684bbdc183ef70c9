// Elapsed wall time.
#pragma once

#include <chrono>

namespace rvvtune {

class Stopwatch {
 public:
  [[nodiscard]] double ns() const {
    return std::chrono::duration<double, std::nano>(std::chrono::steady_clock::now() - start_)
        .count();
  }
  [[nodiscard]] double seconds() const { return ns() * 1e-9; }

 private:
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

}  // namespace rvvtune
