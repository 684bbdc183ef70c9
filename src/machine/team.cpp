#include "machine/team.h"

#include <omp.h>
#include <sched.h>
#include <sys/resource.h>
#include <unistd.h>

#include <future>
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

void wake() {
#pragma omp parallel default(none)
  {
#pragma omp barrier
  }
}

}  // namespace

Team::Team(Topology topology, int size)
    : topology_(std::move(topology)), size_before_(omp_get_max_threads()) {
  omp_set_dynamic(0);
  form(size);
}

void Team::form(int size) {
  omp_set_num_threads(size);
  std::vector<pid_t> found(static_cast<std::size_t>(size), 0);
  found[0] = gettid();
  if (size > 1) {
    pid_t* const ids = found.data();
#pragma omp parallel default(none) firstprivate(ids)
    ids[omp_get_thread_num()] = gettid();
    std::erase(found, 0);
  }
  if (found != thread_ids_) {
    thread_ids_ = std::move(found);
    placement_.reset();
  }
}

// No exception may leave a parallel region.
void Team::rest_during(const std::function<void()>& work) {
  std::packaged_task<void()> task(work);
  const std::shared_future<void> done = task.get_future();
#pragma omp parallel default(none) shared(task, done)
  if (omp_get_thread_num() == 0) {
    task();
  } else {
    done.wait();
  }
  done.get();
}

bool Team::sleeps() const {
  constexpr long kRegions = 20;
  const auto sleeps_so_far = [] {
    rusage usage{};
    getrusage(RUSAGE_SELF, &usage);
    return usage.ru_nvcsw;
  };
  const long before = sleeps_so_far();
  for (long region = 0; region < kRegions && thread_ids_.size() > 1; ++region) {
    wake();
  }
  return sleeps_so_far() - before >= kRegions / 2;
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
    wake();
  }
}

void unpin(pid_t thread) { set_affinity(thread, allowed_cpus()); }

}  // namespace rvvtune
