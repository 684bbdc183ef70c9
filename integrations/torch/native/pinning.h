// Pins OpenMP's team on a chip whose classes of cores the library knows.
#pragma once

#include <sched.h>

#include <optional>

namespace rvvgemm::adapter {

// Pins the calling thread's team by the tuning's placement, unless the user has set an affinity.
// The calling thread itself stays pinned only while this lives, since every thread and process that
// it starts would inherit its one CPU.
class PinnedTeam {
 public:
  PinnedTeam();
  PinnedTeam(const PinnedTeam&) = delete;
  PinnedTeam& operator=(const PinnedTeam&) = delete;
  ~PinnedTeam();

 private:
  std::optional<cpu_set_t> callers_affinity_;
};

// Says, once for each size, how the team is pinned and how many of its threads use their core's
// unit.
void introduce_team(int size);

}  // namespace rvvgemm::adapter
