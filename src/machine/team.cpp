#include "machine/team.h"

#include <omp.h>
#include <sched.h>
#include <unistd.h>

#include <span>

namespace rvvtune {
namespace {

void set_affinity(pid_t thread, std::span<const int> cpus) {
  cpu_set_t set{};
  for (const int cpu : cpus) {
    CPU_SET(static_cast<std::size_t>(cpu), &set);
  }
  sched_setaffinity(thread, sizeof set, &set);
}

}  // namespace

Team::Team(Topology topology, int size)
    : topology_(std::move(topology)),
      size_before_(omp_get_max_threads()),
      thread_ids_(static_cast<std::size_t>(size), 0) {
  omp_set_dynamic(0);
  omp_set_num_threads(size);
  thread_ids_[0] = gettid();
  if (size > 1) {
    pid_t* const ids = thread_ids_.data();
#pragma omp parallel default(none) firstprivate(ids)
    ids[omp_get_thread_num()] = gettid();
    std::erase(thread_ids_, 0);
  }
}

Team::~Team() {
  for (const pid_t thread : thread_ids_) {
    unpin(thread);
  }
  omp_set_num_threads(size_before_);
}

void Team::get_ready(Placement placement, int threads) {
  if (placement_ != placement) {
    const std::vector<int> cpus = topology_.order(placement);
    for (std::size_t worker = 0; worker < thread_ids_.size(); ++worker) {
      set_affinity(thread_ids_[worker], {&cpus[worker % cpus.size()], 1});
    }
    placement_ = placement;
  }
  if (threads > 1) {
#pragma omp parallel default(none)
    {
#pragma omp barrier
    }
  }
}

void unpin(pid_t thread) { set_affinity(thread, allowed_cpus()); }

}  // namespace rvvtune
