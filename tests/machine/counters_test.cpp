#include "machine/counters.h"

#include <omp.h>
#include <sched.h>

#include <cstring>
#include <map>
#include <set>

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
  std::set<Code> never_scheduled;
  bool paranoid = false;
  bool can_exclude_kernel = true;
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
    if (!can_exclude_kernel && attr.exclude_kernel != 0 && attr.type != PERF_TYPE_SOFTWARE) {
      return -EOPNOTSUPP;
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

  void enable(int fd, bool on) override { opened.at(fd).attr.disabled = !on; }

  long read(int fd, void* buffer, std::size_t bytes) override {
    const std::uint64_t ticks = opened.at(fd).ticks;
    const bool stuck = std::ranges::any_of(members(fd), [this](const Open& event) {
      return never_scheduled.contains({event.attr.type, event.attr.config});
    });
    // Even the shortest time between two system calls is some time.
    const std::uint64_t time = std::max<std::uint64_t>(ticks, 1);
    std::vector<std::uint64_t> words{members(fd).size(), time * 100,
                                     stuck ? 0 : time * running_percent};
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
    found[count.name + " note"] = count.note;
  }
  return found;
}

// Each of three threads works for two ticks, and waits while the others work.
std::map<std::string, std::string> count_on(FakeKernel& kernel) {
  Counters counters(events_for(board_named("k1")), std::vector<pid_t>{11, 12, 13}, kernel);
  for (int call = 0; call < 2; ++call) {
    kernel.tick();
    for (const std::size_t thread : {0U, 1U, 2U}) {
      counters.start(thread);
      kernel.tick();
      counters.stop(thread);
    }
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
#pragma omp parallel for schedule(static)
  for (std::size_t thread = 0; thread < 3; ++thread) {
    counters.start(thread);
    for (std::size_t i = 0; i < kPages; ++i) {
      memory.data()[(thread * kPages + i) * page] = std::byte{1};
    }
    counters.stop(thread);
  }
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

TEST(Counters, AnEventThatIsNeverScheduledSilencesNoOther) {
  FakeKernel kernel;
  kernel.never_scheduled = {{PERF_TYPE_RAW, 0x3b}, {PERF_TYPE_RAW, 0xaa}};
  const auto counts = count_on(kernel);
  EXPECT_TRUE(has(counts.at("vector_instructions"), "never gave it a counter"));
  for (const char* sound : {"cycles", "instructions", "l1d_misses"}) {
    EXPECT_EQ(counts.at(sound), "600") << sound;
  }
}

TEST(Counters, ACoreThatCannotLeaveTheKernelOutStillCountsAndSaysSo) {
  FakeKernel kernel;
  kernel.can_exclude_kernel = false;
  const auto counts = count_on(kernel);
  EXPECT_EQ(counts.at("instructions"), "600");
  EXPECT_TRUE(has(counts.at("instructions note"), "includes the kernel's work"));
  EXPECT_TRUE(has(counts.at("l2_misses note"), "demand loads"));
  kernel.paranoid = true;
  EXPECT_TRUE(has(count_on(kernel).at("cycles"), "perf_event_paranoid=1"));
}

TEST(Team, IsPinnedAgainAfterOtherCodeEndedItsThreads) {
  Team team(this_machine().topology, 4);
  team.get_ready(Placement::compact, 4);
  int ran = 0;
#pragma omp parallel num_threads(2) default(none) reduction(+ : ran)
  ++ran;
  ASSERT_EQ(ran, 2);
  team.form(4);
  team.get_ready(Placement::compact, 4);
  const std::vector<int> cpus = this_machine().topology.order(Placement::compact);
  for (std::size_t worker = 0; worker < 4; ++worker) {
    cpu_set_t set{};
    ASSERT_EQ(sched_getaffinity(team.thread_ids().at(worker), sizeof set, &set), 0);
    EXPECT_TRUE(CPU_COUNT(&set) == 1 &&
                CPU_ISSET(static_cast<std::size_t>(cpus[worker % cpus.size()]), &set));
  }
}

TEST(CounterAdvice, NamesOnlyARemedyThatWorks) {
  const Event cycles = events_for(std::nullopt).front();
  const auto advice = [&](int error, const PerfSettings& settings, bool others_count = false) {
    return explain_missing_count(cycles, error, settings, others_count);
  };
  EXPECT_TRUE(has(advice(EACCES, {}), "perf_event_paranoid=2"));
  EXPECT_TRUE(has(advice(EACCES, {.can_exclude_kernel = false}), "perf_event_paranoid=1"));
  EXPECT_FALSE(has(advice(EACCES, {.paranoid = 2}), "sysctl"));
  EXPECT_FALSE(has(advice(EPERM, {.privileged = true}), "sysctl"));
  EXPECT_TRUE(has(advice(kNeverScheduled, {}), "nmi_watchdog"));
  EXPECT_FALSE(has(advice(kNeverScheduled, {.nmi_watchdog = false}), "nmi_watchdog"));
  EXPECT_TRUE(has(advice(ENOENT, {}), "machine whose PMU"));
  EXPECT_TRUE(has(advice(ENOENT, {}, true), "raw code"));
}

}  // namespace
}  // namespace rvvtune::test
