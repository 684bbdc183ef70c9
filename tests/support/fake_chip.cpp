// Preloaded, it makes the machine a K1, or with FAKE_CHIP=k3 a K3. Under QEMU, a thread that may
// run on a core without a matrix unit dies of the unit's instruction, as on the board.
//
//   FAKE_CPUS    the mask that threads start with, in hexadecimal
//   FAKE_SWAP    a thread that ggml pins lands in the K1's other cluster
//   FAKE_ENTRY   the file that stands in for a K3's /proc/set_ai_thread
//   FAKE_STAYS   a write to that succeeds, and moves nothing
#include <dlfcn.h>
#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cerrno>
#include <csignal>
#include <cstdarg>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <string_view>
#include <tuple>

#include "emulate/emulator.h"

namespace {

using Mask = std::uint16_t;
constexpr Mask kGeneral = 0x00ff;
constexpr Mask kAi = 0xff00;

std::string_view setting(const char* name, const char* otherwise = "") {
  const char* const given = std::getenv(name);
  return given != nullptr ? given : otherwise;
}

bool is_k3() { return setting("FAKE_CHIP") == "k3"; }
int cores() { return is_k3() ? 16 : 8; }

// A limit that Linux ignores holds this, since it too passes to children and through exec.
Mask own_class() {
  rlimit limit{};
  getrlimit(RLIMIT_LOCKS, &limit);
  return limit.rlim_cur == 0 ? kAi : kGeneral;
}

template <class Function>
Function* real(const char* name) {
  return reinterpret_cast<Function*>(dlsym(RTLD_NEXT, name));
}

thread_local Mask mask =
    own_class() & static_cast<Mask>(std::strtoul(setting("FAKE_CPUS", "ffff").data(), nullptr, 16));
thread_local bool in_trial = false;
std::atomic<unsigned> pinned_to;
std::atomic<unsigned> used_unit_on;

void on_illegal_instruction(int signal, siginfo_t* /*cause*/, void* context) {
  used_unit_on |= in_trial ? 0U : mask;
  if ((!is_k3() && mask > 0x0f) || !rvvtune::emulate_instruction(context)) {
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
  dprintf(STDERR_FILENO,
          "fake chip: pinned to %02x, matrix unit used on %02x, main thread on %02x\n",
          pinned_to.load(), used_unit_on.load(), unsigned{mask});
}

}  // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): the C library's names are
// reserved.
extern "C" int open(const char* path, int flags, ...) {
  va_list list;
  va_start(list, flags);
  const auto mode = va_arg(list, mode_t);
  va_end(list);
  if (const bool is_entry = std::strcmp(path, "/proc/set_ai_thread") == 0;
      std::strcmp(path, "/proc/cpuinfo") != 0) {
    return real<int(const char*, int, ...)>("open")(is_entry ? setting("FAKE_ENTRY").data() : path,
                                                    is_entry ? O_WRONLY | O_APPEND : flags, mode);
  }
  const int file = memfd_create("cpuinfo", 0);
  for (int core = 0; core < cores(); ++core) {
    dprintf(
        file,
        "processor : %d\nisa : rv64imafdcv\nmvendorid : 0x710\nmarchid : 0x80000000%s00000%d\n\n",
        core, core < 8 ? "58" : "41", is_k3() ? 2 : 1);
  }
  lseek(file, 0, SEEK_SET);
  return file;
}

extern "C" [[gnu::alias("open")]] int open64(const char* path, int flags, ...);

extern "C" ssize_t write(int file, const void* data, std::size_t bytes) {
  const ssize_t written = real<decltype(write)>("write")(file, data, bytes);
  const std::string_view text(static_cast<const char*>(data), bytes);
  struct stat opened{};
  struct stat entry{};
  if (written > 0 && (text == "0" || text == "0\n") && fstat(file, &opened) == 0 &&
      stat(setting("FAKE_ENTRY").data(), &entry) == 0 && opened.st_ino == entry.st_ino &&
      setting("FAKE_STAYS").empty()) {
    const rlimit none{};
    setrlimit(RLIMIT_LOCKS, &none);
    mask = kAi;
  }
  return written;
}

extern "C" long sysconf(int name) noexcept {
  return name == _SC_NPROCESSORS_ONLN ? cores() : real<long(int)>("sysconf")(name);
}

extern "C" int sched_getaffinity(pid_t /*thread*/, std::size_t bytes, cpu_set_t* cpus) noexcept {
  std::memset(cpus, 0, bytes);
  std::memcpy(cpus, &mask, sizeof mask);
  return 0;
}

extern "C" int sched_setaffinity(pid_t /*thread*/, std::size_t bytes,
                                 const cpu_set_t* cpus) noexcept {
  Mask wanted = 0;
  std::memcpy(&wanted, cpus, sizeof wanted);
  if ((wanted & ~own_class()) != 0) {
    dprintf(STDERR_FILENO, "fake chip: refused the mask %x\n", unsigned{wanted});
    errno = EINVAL;
    return -1;
  }
  mask = wanted;
  pinned_to |= CPU_COUNT_S(bytes, cpus) == 1 ? mask : 0U;
  return 0;
}

extern "C" int pthread_setaffinity_np(pthread_t /*thread*/, std::size_t bytes,
                                      const cpu_set_t* cpus) noexcept {
  const int status = sched_setaffinity(0, bytes, cpus);
  mask =
      setting("FAKE_SWAP").empty() ? mask : static_cast<Mask>((mask << 4 | mask >> 4) & kGeneral);
  return status;
}

#if defined(__riscv)
// The library tries the unit in a kind of child that QEMU's user mode cannot start. Here the
// calling thread plays that child, and keeps its own handler and affinity.
extern "C" int clone(int (*child)(void*), void* /*stack*/, int /*flags*/, void* argument,
                     ...) noexcept {
  const Mask before = mask;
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
  static const auto call = real<long(long, ...)>("syscall");
  return std::apply([number](auto... each) { return call(number, each...); }, arguments);
}
#endif
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
