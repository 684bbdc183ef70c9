// Stands in for libgomp in a traced program, so that its threads are the simulator's. It has what
// GCC calls for `parallel`, `barrier` and `single`. The team is $OMP_NUM_THREADS.
#include <atomic>
#include <cstdlib>

#include "simulate/guest/asking.h"

namespace rvvtune {
namespace {

struct Region {
  void (*body)(void*);
  void* data;
};

int team = 1;
thread_local int own_number = 0;
std::atomic<long> singles_taken = 0;
thread_local long singles_met = 0;

void run_region(const Region* region, int thread) {
  own_number = thread;
  singles_met = 0;
  region->body(region->data);
  ask(Service::join);
}

int team_of_environment() {
  const char* const text = std::getenv("OMP_NUM_THREADS");
  return text == nullptr ? 1 : static_cast<int>(std::strtol(text, nullptr, 10));
}

const int most_threads = team_of_environment();

}  // namespace

// NOLINTBEGIN(readability-identifier-naming,misc-use-internal-linkage): the names are libgomp's.
extern "C" {

int omp_get_max_threads() { return most_threads; }
int omp_get_thread_limit() { return most_threads; }
int omp_get_num_threads() { return team; }
int omp_get_thread_num() { return own_number; }

void GOMP_parallel(void (*body)(void*), void* data, unsigned threads, unsigned /*flags*/) {
  const Region region{body, data};
  team = threads != 0 ? static_cast<int>(threads) : most_threads;
  singles_taken = 0;
  ask(Service::fork, address_of(run_region), address_of(&region), static_cast<unsigned>(team));
  run_region(&region, 0);
  team = 1;
}

void GOMP_barrier() { ask(Service::barrier); }

bool GOMP_single_start() {
  long before = singles_met++;
  return singles_taken.compare_exchange_strong(before, singles_met);
}
}
// NOLINTEND(readability-identifier-naming,misc-use-internal-linkage)

}  // namespace rvvtune
