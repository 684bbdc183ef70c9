// Another library, whose products are timed in turns with ours.
#pragma once

#include "measure/rig.h"

namespace rvvtune {

// Of a config, a peer heeds the threads and their placement.
class PeerLibrary {
 public:
  PeerLibrary() = default;
  PeerLibrary(const PeerLibrary&) = delete;
  PeerLibrary& operator=(const PeerLibrary&) = delete;
  virtual ~PeerLibrary() = default;

  [[nodiscard]] virtual std::string build() const = 0;

  // Otherwise it runs in another process.
  [[nodiscard]] virtual bool shares_our_threads() const = 0;

  // Makes ready for time_call(), and gives the name of the kernel.
  virtual std::string open(const Problem& problem, const Config& config) = 0;
  virtual double time_call(const Problem& problem, const Config& config, Rig& rig) = 0;

  // Frees what open() took, for all problems.
  virtual void close() {}
};

}  // namespace rvvtune
