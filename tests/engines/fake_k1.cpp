// Preloaded under QEMU, it makes the machine a K1: eight cores, of which the first four have the
// matrix unit. A thread that may run on another core dies of the unit's instruction, as on the
// board. FAKE_K1_CPUS is the mask that threads start with, in hexadecimal. With FAKE_K1_SWAP, a
// thread that ggml pins lands in the other cluster.
#include <dlfcn.h>
#include <pthread.h>
#include <sched.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <bit>
#include <csignal>
#include <cstdarg>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <tuple>

#include "emulate/emulator.h"

namespace {

constexpr int kCores = 8;
constexpr std::uint8_t kCoresWithUnit = 0x0f;

std::uint8_t first_mask() {
  const char* const given = std::getenv("FAKE_K1_CPUS");
  return static_cast<std::uint8_t>(std::strtoul(given != nullptr ? given : "ff", nullptr, 16));
}

thread_local std::uint8_t mask = first_mask();
thread_local bool in_trial = false;
std::atomic<unsigned> pinned_to;
std::atomic<unsigned> used_unit_on;

void on_illegal_instruction(int signal, siginfo_t* /*cause*/, void* context) {
  used_unit_on |= in_trial ? 0U : mask;
  if ((mask & ~kCoresWithUnit) != 0 || !rvvtune::emulate_instruction(context)) {
    static_cast<void>(std::signal(signal, SIG_DFL));
  }
}

[[gnu::constructor]] void start() {
  rvvtune::start_emulating();
  struct sigaction action{};
  action.sa_sigaction = on_illegal_instruction;
  action.sa_flags = SA_SIGINFO;
  sigaction(SIGILL, &action, nullptr);
}

[[gnu::destructor]] void report() {
  dprintf(STDERR_FILENO, "fake K1: pinned to %02x, matrix unit used on %02x, main thread on %02x\n",
          pinned_to.load(), used_unit_on.load(), unsigned{mask});
}

}  // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): the C library's names are
// reserved.
extern "C" int open(const char* path, int flags, mode_t mode) {
  if (std::strcmp(path, "/proc/cpuinfo") != 0) {
    return reinterpret_cast<int (*)(const char*, int, ...)>(dlsym(RTLD_NEXT, "open"))(path, flags,
                                                                                      mode);
  }
  const int file = memfd_create("cpuinfo", 0);
  for (int core = 0; core < kCores; ++core) {
    dprintf(
        file,
        "processor : %d\nisa : rv64imafdcv\nmvendorid : 0x710\nmarchid : 0x8000000058000001\n\n",
        core);
  }
  lseek(file, 0, SEEK_SET);
  return file;
}

extern "C" long sysconf(int name) noexcept {
  return name == _SC_NPROCESSORS_ONLN
             ? kCores
             : reinterpret_cast<long (*)(int)>(dlsym(RTLD_NEXT, "sysconf"))(name);
}

extern "C" int sched_getaffinity(pid_t /*thread*/, std::size_t bytes, cpu_set_t* cpus) noexcept {
  std::memset(cpus, 0, bytes);
  std::memcpy(cpus, &mask, sizeof mask);
  return 0;
}

extern "C" int sched_setaffinity(pid_t /*thread*/, std::size_t bytes,
                                 const cpu_set_t* cpus) noexcept {
  std::memcpy(&mask, cpus, sizeof mask);
  pinned_to |= CPU_COUNT_S(bytes, cpus) == 1 ? mask : 0U;
  return 0;
}

extern "C" int pthread_setaffinity_np(pthread_t /*thread*/, std::size_t bytes,
                                      const cpu_set_t* cpus) noexcept {
  const int status = sched_setaffinity(0, bytes, cpus);
  mask = std::rotl(mask, std::getenv("FAKE_K1_SWAP") != nullptr ? kCores / 2 : 0);
  return status;
}

// The library tries the unit in a kind of child that QEMU's user mode cannot start. Here the
// calling thread plays that child, and keeps its own handler and affinity.
extern "C" int clone(int (*child)(void*), void* /*stack*/, int /*flags*/, void* argument,
                     ...) noexcept {
  const std::uint8_t before = mask;
  in_trial = true;
  child(argument);
  in_trial = false;
  mask = before;
  return -1;
}

extern "C" long syscall(long number, ...) noexcept {
  std::array<void*, 6> arguments{};
  va_list list;
  va_start(list, number);
  for (void*& argument : arguments) {
    argument = va_arg(list, void*);
  }
  va_end(list);
  if (in_trial && number == SYS_sched_setaffinity) {
    std::memcpy(&mask, arguments[2], sizeof mask);
  }
  if (in_trial && number != SYS_rt_sigprocmask) {
    return 0;
  }
  static const auto real = reinterpret_cast<long (*)(long, ...)>(dlsym(RTLD_NEXT, "syscall"));
  return std::apply([number](auto... each) { return real(number, each...); }, arguments);
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
