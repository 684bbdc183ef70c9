#include "cpu/fork.h"

#include <pthread.h>

#include <atomic>

#if __has_include(<sys/single_threaded.h>)
#include <sys/single_threaded.h>
#endif

namespace rvvgemm {
namespace {

std::atomic<bool> parent_had_threads{false};
std::atomic<bool> team_lost{false};

// A server that forks before it starts any thread keeps the use of all cores in its children.
void before_fork() {
#if __has_include(<sys/single_threaded.h>)
  if (__libc_single_threaded != 0) {
    return;
  }
#endif
  parent_had_threads = true;
}

void in_child() { team_lost = parent_had_threads.load(); }

// At load and not at the first call, since the engine's own OpenMP code may have made the team.
[[gnu::constructor]] void watch_forks() { pthread_atfork(before_fork, nullptr, in_child); }

}  // namespace

bool team_was_lost_in_fork() { return team_lost.load(std::memory_order_relaxed); }

}  // namespace rvvgemm
