#include "machine/counters.h"

#include <omp.h>
#include <sched.h>

#include <cstring>
#include <map>

#include "machine/identity.h"
#include "machine/pages.h"
#include "machine/team.h"
#include "support/files.h"

namespace rvvtune::test {
namespace {

// A kernel with a PMU, as perf_event_open(2) describes one.
class FakeKernel final : public PerfCalls {
 public:
  using Code = std::pair<std::uint32_t, std::uint64_t>;

  std::map<Code, int> errors;
  std::map<Code, std::uint64_t> rates;  // counts in a tick; 100 if absent
  bool paranoid = false;
  std::size_t room_in_a_group = 8;
  std::uint64_t running_percent = 100;

  struct Open {
    perf_event_attr attr;
    int leader;
    std::uint64_t ticks = 0;
  };
  std::map<int, Open> opened;

  void tick() {
    for (auto& [fd, event] : opened) {
      event.ticks += event.attr.disabled == 0 && opened.at(event.leader).attr.disabled == 0 ? 1 : 0;
    }
  }

  int open(const perf_event_attr& attr, pid_t /*thread*/, int group_fd) override {
    EXPECT_EQ(attr.size, sizeof attr);
    EXPECT_EQ(attr.read_format,
              PERF_FORMAT_GROUP | PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING);
    if (paranoid && attr.exclude_kernel == 0) {
      return -EACCES;
    }
    if (const auto error = errors.find({attr.type, attr.config}); error != errors.end()) {
      return -error->second;
    }
    if (group_fd >= 0 && members(group_fd).size() >= room_in_a_group) {
      return -EINVAL;
    }
    const int fd = next_fd_++;
    opened[fd] = {attr, group_fd < 0 ? fd : group_fd};
    return fd;
  }

  int ioctl(int fd, unsigned long request, unsigned long /*argument*/) override {
    opened.at(fd).attr.disabled = request == PERF_EVENT_IOC_DISABLE;
    return 0;
  }

  long read(int fd, void* buffer, std::size_t bytes) override {
    const std::uint64_t ticks = opened.at(fd).ticks;
    std::vector<std::uint64_t> words{members(fd).size(), ticks * 100, ticks * running_percent};
    for (const Open& event : members(fd)) {
      const auto rate = rates.find({event.attr.type, event.attr.config});
      words.push_back(event.ticks * (rate == rates.end() ? 100 : rate->second) * running_percent /
                      100);
    }
    if (bytes < words.size() * 8) {
      return -ENOSPC;
    }
    std::memcpy(buffer, words.data(), words.size() * 8);
    return std::ssize(words) * 8;
  }

  void close(int fd) override { opened.erase(fd); }

 private:
  [[nodiscard]] std::vector<Open> members(int leader) const {
    std::vector<Open> found;
    for (const auto& [fd, event] : opened) {
      if (event.leader == leader) {
        found.push_back(event);
      }
    }
    return found;
  }

  int next_fd_ = 3;
};

// Each event's value, or else its reason.
std::map<std::string, std::string> readings(const Counters& counters) {
  std::map<std::string, std::string> found;
  for (const Count& count : counters.read()) {
    EXPECT_NE(count.value.has_value(), !count.reason.empty()) << count.name;
    found[count.name] = count.value ? fmt::format("{}", *count.value) : count.reason;
  }
  return found;
}

// Two ticks of three are counted, on each of three threads.
std::map<std::string, std::string> count_on(FakeKernel& kernel) {
  Counters counters(events_for(board_named("k1")), std::vector<pid_t>{11, 12, 13}, kernel);
  for (int call = 0; call < 2; ++call) {
    kernel.tick();
    counters.start();
    kernel.tick();
    counters.stop();
  }
  return readings(counters);
}

TEST(Counters, AreSummedOverThreadsAroundTheCallsOnly) {
  FakeKernel kernel;
  kernel.rates[{PERF_TYPE_RAW, 0x3b}] = 7;
  kernel.rates[{PERF_TYPE_RAW, 0xb9}] = 0;
  const auto counts = count_on(kernel);
  EXPECT_EQ(counts.at("cycles"), "600");
  EXPECT_EQ(counts.at("vector_instructions"), "42");
  EXPECT_EQ(counts.at("l2_misses"), "0");  // its accesses vouch for it
  EXPECT_TRUE(kernel.opened.empty());
}

TEST(Counters, AreScaledForMultiplexing) {
  FakeKernel kernel;
  kernel.running_percent = 25;
  EXPECT_EQ(count_on(kernel).at("instructions"), "600");
  kernel.running_percent = 0;
  EXPECT_TRUE(has(count_on(kernel).at("instructions"), "never gave it a counter"));
}

TEST(Counters, EachFailsAloneWithItsRemedy) {
  FakeKernel kernel;
  kernel.paranoid = true;
  kernel.room_in_a_group = 1;
  kernel.errors[{PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES}] = ENOENT;
  kernel.rates[{PERF_TYPE_RAW, 0xaa}] = kernel.rates[{PERF_TYPE_RAW, 0xab}] = 0;
  const auto counts = count_on(kernel);
  EXPECT_TRUE(has(counts.at("cycles"), "does not offer the event"));
  EXPECT_TRUE(has(counts.at("context_switches"), "sysctl kernel.perf_event_paranoid=1"));
  EXPECT_TRUE(has(counts.at("l1d_accesses"), "not wired"));
  EXPECT_TRUE(has(counts.at("l1d_misses"), "not wired"));
  for (const char* sound : {"instructions", "vector_instructions", "l2_misses", "page_faults"}) {
    EXPECT_EQ(counts.at(sound), "600") << sound;
  }
}

TEST(Counters, TheRealKernelCountsEveryWorkersPageFaults) {
  constexpr std::size_t kPages = 64;
  const auto page = static_cast<std::size_t>(sysconf(_SC_PAGESIZE));
  const Team team(this_machine().topology, 3);
  const Pages memory(3 * kPages * page);
  madvise(memory.data(), memory.size(), MADV_NOHUGEPAGE);
  madvise(memory.data(), memory.size(), MADV_DONTNEED);
  Counters counters(events_for(std::nullopt), team.thread_ids());
  counters.start();
#pragma omp parallel for schedule(static)
  for (std::size_t i = 0; i < 3 * kPages; ++i) {
    memory.data()[i * page] = std::byte{1};
  }
  counters.stop();
  const Count faults = counters.read().back();
  if (!faults.value) {
    GTEST_SKIP() << faults.reason;
  }
  EXPECT_GE(*faults.value, 3 * kPages);
}

TEST(Team, PinsWithinTheAllowedCpusAndLetsGoAfterwards) {
  const auto cpus_of = [](pid_t thread) {
    cpu_set_t set{};
    sched_getaffinity(thread, sizeof set, &set);
    return CPU_COUNT(&set);
  };
  {
    Team team(this_machine().topology, 3);
    team.get_ready(Placement::spread, 3);
    for (const pid_t thread : team.thread_ids()) {
      EXPECT_EQ(cpus_of(thread), 1);
    }
    EXPECT_EQ(sched_getcpu(), allowed_cpus().front());
  }
  EXPECT_EQ(cpus_of(0), std::ssize(allowed_cpus()));
}

}  // namespace
}  // namespace rvvtune::test
