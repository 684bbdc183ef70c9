#include "userkernel/runner/contract.h"

#include <sys/mman.h>
#include <unistd.h>

#include <csetjmp>
#include <csignal>
#include <cstring>

#include "driver/user_kernel.h"
#include "measure/edge_cases.h"

namespace rvvtune {
namespace {

constexpr std::byte kUnwritten{0xa5};
constexpr std::size_t kGap = 3;  // elements between rows, which a tile must leave alone

// Zeros between two ranges that no access survives.
class Guarded {
 public:
  static constexpr std::size_t kBytes = 1 << 18;

  Guarded(const char* name, int access)
      : name_(name),
        begin_(static_cast<std::byte*>(
                   mmap(nullptr, 3 * kBytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0)) +
               kBytes) {
    mprotect(begin_, kBytes, access);
  }

  [[nodiscard]] std::byte* place(std::size_t bytes, bool at_end) const {
    return at_end ? begin_ + kBytes - bytes : begin_;
  }

  // Empty if `address` has nothing to do with it.
  [[nodiscard]] std::string misuse(const std::byte* address) const {
    if (address < begin_ - kBytes || address >= begin_ + 2 * kBytes) {
      return "";
    }
    return fmt::format("it {} {}",
                       address < begin_            ? "reached before the start of"
                       : address < begin_ + kBytes ? "wrote to"
                                                   : "reached past the end of",
                       name_);
  }

 private:
  const char* name_;
  std::byte* begin_;
};

sigjmp_buf after_fault;
const std::byte* volatile fault_address = nullptr;

// False if it touched what it may not.
bool survives(void (*tile)(const rvvgemm::user::Operands&), const rvvgemm::user::Operands& call) {
  struct sigaction catching{};
  catching.sa_flags = static_cast<int>(SA_SIGINFO | SA_RESETHAND);
  catching.sa_sigaction = [](int /*signal*/, siginfo_t* cause, void* /*context*/) {
    fault_address = static_cast<const std::byte*>(cause->si_addr);
    siglongjmp(after_fault, 1);
  };
  if (sigsetjmp(after_fault, 1) != 0) {
    return false;
  }
  sigaction(SIGSEGV, &catching, nullptr);
  tile(call);
  static_cast<void>(std::signal(SIGSEGV, SIG_DFL));
  return true;
}

KernelPoint check_accesses(std::size_t rows, std::size_t columns, std::size_t k, bool at_end) {
  static const std::array kAreas{Guarded("x", PROT_READ), Guarded("w", PROT_READ),
                                 Guarded("start", PROT_READ),
                                 Guarded("sums", PROT_READ | PROT_WRITE)};
  const rvvgemm::user::Tile& tile = rvvgemm_user_tile;
  const std::size_t stride = columns + kGap;
  const std::size_t sums_bytes = (rows * stride - kGap) * sizeof(float);
  std::byte* const sums = kAreas[3].place(sums_bytes, at_end);
  std::fill_n(sums, sums_bytes, kUnwritten);
  const std::string where = fmt::format(", with Rows={}, columns={} and k={}", rows, columns, k);
  if (!survives(
          tile.run.at(rows - 1),
          {kAreas[0].place(k * rows * static_cast<std::size_t>(tile.x_bytes), at_end),
           kAreas[1].place((k * stride - kGap) * static_cast<std::size_t>(tile.w_bytes), at_end),
           stride, k, columns, kAreas[2].place(sums_bytes, at_end), stride, sums, stride})) {
    std::string what;
    for (const Guarded& area : kAreas) {
      what += area.misuse(fault_address);
    }
    return {{},
            KernelStatus::crashed,
            (what.empty() ? "it reached memory that is not its own" : what) + where};
  }
  for (std::size_t byte = 0; byte < sums_bytes; ++byte) {
    if (byte / sizeof(float) % stride >= columns && sums[byte] != kUnwritten) {
      return {{}, KernelStatus::wrong, "it wrote past the columns of a row of sums" + where};
    }
  }
  return {};
}

KernelPoint check_all_accesses(std::size_t rows, std::size_t lanes) {
  for (const std::size_t k : {1U, 2U, 3U, 4U, 5U, 7U, 8U, 9U, 16U, 17U, 32U, 33U}) {
    for (const std::size_t columns : {lanes, lanes - 1, std::size_t{1}}) {
      for (const bool at_end : {true, false}) {
        if (KernelPoint found = check_accesses(rows, columns, k, at_end); found.is_faulty()) {
          return found;
        }
      }
    }
  }
  return {};
}

}  // namespace

KernelPoint check_contract(const Target& target) {
  constexpr unsigned kMostSeconds = 5;
  const rvvgemm::user::Tile& tile = rvvgemm_user_tile;
  for (int rows = 1; rows <= tile.rows; ++rows) {
    alarm(kMostSeconds);
    if (KernelPoint found =
            check_all_accesses(static_cast<std::size_t>(rows), target.lanes(tile.lmul));
        found.is_faulty()) {
      return found;
    }
  }
  const Format format{tile.dtype, rvvgemm::format_of(tile.dtype).usual_x_type};
  Verifier verifier(HUGE_VAL);
  for (const Config& config : every_kernel(target, format)) {
    for (const Problem& problem : config.method == RVVGEMM_METHOD_USER
                                      ? edge_problems(config, format)
                                      : std::vector<Problem>()) {
      alarm(kMostSeconds);
      if (const Verdict verdict = verifier.verify(problem, config); !verdict.passed()) {
        return {{},
                KernelStatus::wrong,
                fmt::format("{}, on {} with tiles of up to {} rows",
                            verdict.comparison.first_failure, describe(problem), config.tile_rows)};
      }
    }
  }
  return {};
}

}  // namespace rvvtune
