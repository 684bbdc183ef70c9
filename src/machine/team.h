// The OpenMP team that librvvgemm runs on: pinned, and of one size while calls are compared.
#pragma once

#include <sys/types.h>

#include <functional>
#include <optional>
#include <vector>

#include "machine/topology.h"

namespace rvvtune {

class Team {
 public:
  // A team of one starts no thread. One larger than the allowed CPUs shares them.
  Team(Topology topology, int size);
  Team(const Team&) = delete;
  Team& operator=(const Team&) = delete;
  ~Team();

  // Pins the threads if need be, and wakes them as an engine's last layer would have.
  void get_ready(Placement placement, int threads);

  // Gives it `size` threads, and pins those that are new at the next get_ready(). libgomp ends the
  // spare threads whenever other code runs a smaller team, so call this after such code too.
  void form(int size);

  // Runs `work` on the calling thread while the others sleep, and so leave their cores free.
  static void rest_during(const std::function<void()>& work);

  // Whether the threads go to sleep at once between two parallel regions, where they would usually
  // spin. Every call on several threads then pays for waking them.
  [[nodiscard]] bool sleeps() const;

  // By worker. Fewer than asked for if OpenMP grants fewer.
  [[nodiscard]] const std::vector<pid_t>& thread_ids() const { return thread_ids_; }

 private:
  Topology topology_;
  int size_before_;
  std::vector<pid_t> thread_ids_;
  std::optional<Placement> placement_;
};

// Lets a thread, or with 0 the caller, run on any allowed CPU again. Safe in a signal handler.
void unpin(pid_t thread);

}  // namespace rvvtune
