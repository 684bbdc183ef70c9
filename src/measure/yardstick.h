// How fast the machine itself was while a config was timed. `compare` tells by it whether a kernel
// changed between two launches, or the machine did.
#pragma once

#include <functional>
#include <vector>

namespace rvvtune {

struct Yardstick {
  int threads = 1;
  double core_rate = 0;  // see machine/probes.h
  double read_gbs = 0;   // on the weights' own memory; 0 if they are too few to tell
  double fork_ns = 0;
};

// Readings between the calls of one config, as many as fit in a fraction of the calls' time.
class YardstickLog {
 public:
  void after_call(double call_ns, const std::function<Yardstick()>& read);

  // After at least one call.
  [[nodiscard]] Yardstick typical() const;

 private:
  std::vector<Yardstick> readings_;
  double calls_ns_ = 0;
  double quickest_ns_ = 0;
};

}  // namespace rvvtune
