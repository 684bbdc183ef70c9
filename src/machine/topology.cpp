#include "machine/topology.h"

#include <sched.h>

#include <algorithm>
#include <bit>
#include <map>

#include "machine/sysfs.h"

namespace rvvtune {
namespace {

// OpenMP's runtime would bind this thread before main, which hides the CPUs that the process was
// given, and it ends the program if its settings name a CPU that is offline. The tool pins its own
// threads, so those settings are replaced before any library starts.
void drop_openmp_binding(int /*argc*/, char** /*argv*/, char** environment) {
  for (; *environment != nullptr; ++environment) {
    for (const char* const name : {"GOMP_CPU_AFFINITY=", "OMP_PLACES=", "OMP_PROC_BIND="}) {
      if (std::string_view(*environment).starts_with(name)) {
        *environment = const_cast<char*>("OMP_PROC_BIND=false");
      }
    }
  }
}

[[gnu::used, gnu::section(".preinit_array")]] constexpr auto kBeforeLibraries =
    &drop_openmp_binding;

std::vector<int> read_allowed_cpus() {
  std::vector<int> cpus;
  cpu_set_t set{};
  sched_getaffinity(0, sizeof set, &set);
  for (int cpu = 0; cpu < CPU_SETSIZE; ++cpu) {
    if (CPU_ISSET(static_cast<std::size_t>(cpu), &set)) {
      cpus.push_back(cpu);
    }
  }
  return cpus.empty() ? std::vector{0} : cpus;
}

}  // namespace

void Topology::order_by_class(const rvvgemm::Chip& chip) {
  std::ranges::stable_sort(clusters, {}, [&chip](const std::vector<int>& cluster) {
    return chip.class_of_cpu(cluster.front());
  });
  for (std::vector<int>& cluster : clusters) {
    const rvvgemm::CoreClass& own = chip.classes[chip.class_of_cpu(cluster.front())];
    if (own.cores_per_unit > 1) {
      std::ranges::stable_sort(cluster, {}, [&own](int cpu) {
        return own.place_in_l2(static_cast<std::uint32_t>(cpu - std::countr_zero(own.cpus)));
      });
    }
  }
}

std::vector<int> Topology::order(Placement placement) const {
  std::vector<std::pair<std::size_t, int>> ranked;
  for (const std::vector<int>& cluster : clusters) {
    for (std::size_t place = 0; place < cluster.size(); ++place) {
      ranked.emplace_back(placement == Placement::spread ? place : 0, cluster[place]);
    }
  }
  std::ranges::stable_sort(ranked, {}, &std::pair<std::size_t, int>::first);
  return mapped(ranked, &std::pair<std::size_t, int>::second);
}

bool Topology::placement_matters(int threads) const {
  const std::vector<int> compact = order(Placement::compact);
  const std::vector<int> spread = order(Placement::spread);
  return threads < std::ssize(compact) &&
         !std::is_permutation(compact.begin(), compact.begin() + threads, spread.begin());
}

const std::vector<int>& allowed_cpus() {
  static const std::vector<int> cpus = read_allowed_cpus();
  return cpus;
}

Topology topology_of(const Board& board, const std::vector<int>& cpus) {
  std::map<int, std::vector<int>> by_l2;
  for (const int cpu : cpus) {
    by_l2[cpu / static_cast<int>(board.caches.cores_per_l2)].push_back(cpu);
  }
  const auto clusters = mapped(by_l2, [](const auto& one) { return one.second; });
  const std::size_t l2_bytes = board.caches.l2_bytes;
  return {board.caches.l1d_bytes, l2_bytes,     clusters.size() * l2_bytes, clusters,
          board.l1d_ways,         board.l2_ways};
}

// Cluster numbers in sysfs are unreliable, so cores are grouped by the L2 that they share.
Topology read_topology(const std::filesystem::path& root, const std::vector<int>& cpus,
                       const std::optional<Board>& board) {
  Topology topology;
  std::map<int, std::map<std::string, std::size_t>> instances;  // by level, then by who shares it
  std::vector<std::string> cluster_keys;
  for (const int cpu : cpus) {
    std::string l2_sharers;
    for (const auto& cache : entries_of(cpu_folder(root, cpu) / "cache", "index")) {
      const auto level = static_cast<int>(first_number(cache / "level").value_or(0));
      const auto bytes = static_cast<std::size_t>(first_number(cache / "size").value_or(0)) * 1024;
      if (bytes == 0 || first_line(cache / "type") == "Instruction") {
        continue;
      }
      const std::string sharers = first_line(cache / "shared_cpu_list");
      instances[level][sharers] = bytes;
      const auto ways =
          static_cast<std::size_t>(first_number(cache / "ways_of_associativity").value_or(0));
      if (level == 1) {
        topology.l1d_ways = ways;
        topology.l1d_bytes = bytes;
      } else if (level == 2) {
        topology.l2_bytes = bytes;
        topology.l2_ways = ways;
        l2_sharers = sharers;
      }
    }
    const std::size_t index = add_once(cluster_keys, l2_sharers);
    topology.clusters.resize(cluster_keys.size());
    topology.clusters[index].push_back(cpu);
  }
  if (topology.l2_bytes == 0 && board) {
    return topology_of(*board, cpus);
  }
  if (!instances.empty()) {
    for (const auto& [sharers, bytes] : instances.rbegin()->second) {
      topology.last_level_bytes += bytes;
    }
  }
  return topology;
}

}  // namespace rvvtune
