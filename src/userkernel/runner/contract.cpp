#include "userkernel/runner/contract.h"

#include <sys/mman.h>
#include <unistd.h>

#include <csetjmp>
#include <csignal>
#include <cstring>

#include "driver/user_kernel.h"
#include "machine/team.h"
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

// What a tile may reach, in bytes, and the strides that it is given.
struct Extents {
  std::size_t x;
  std::size_t x_scales;
  std::size_t w;
  std::size_t w_stride;
  std::size_t sums;
  std::size_t sums_stride;
};

const rvvgemm::SlabFormat& slabs_of(const rvvgemm::Kernel& kernel) {
  return kernel.has_variant() ? kernel.variant.slabs : kernel.slabs;
}

Extents extents_of(const rvvgemm::Kernel& kernel, std::size_t rows, std::size_t columns,
                   std::size_t k) {
  if (!kernel.reads_slabs()) {
    const std::size_t stride = columns + kGap;
    return {k * rows * kernel.loop.operand_bytes(),
            0,
            (k * stride - kGap) * rvvgemm::format_of(kernel.dtype).lane_bytes(),
            stride,
            (rows * stride - kGap) * sizeof(float),
            stride};
  }
  constexpr std::size_t kAheadInX = 128;
  const rvvgemm::SlabFormat& slabs = slabs_of(kernel);
  const std::size_t count = k / rvvgemm::kSlabK;
  const bool has_sums = kernel.loop.x_sums != rvvgemm::XSums::none;
  const std::size_t stride = slabs.size * (kernel.has_variant() ? kernel.variant.part_n : columns);
  return {
      k * rows + kAheadInX,
      (rows * (has_sums ? 2 * count : k / slabs.block_k) + rvvgemm::kMaxTileRows) * sizeof(float),
      count * slabs.size * columns + stride,
      stride,
      (kernel.has_variant() ? rvvgemm::kMaxTileRows : rows) * columns * sizeof(float),
      columns};
}

KernelPoint check_accesses(const rvvgemm::Kernel& kernel, std::size_t rows, std::size_t columns,
                           std::size_t k, bool at_end, bool last) {
  static const std::array kAreas{
      Guarded("x", PROT_READ), Guarded("w", PROT_READ), Guarded("start", PROT_READ),
      Guarded("sums", PROT_READ | PROT_WRITE), Guarded("x_scales", PROT_READ)};
  const Extents own = extents_of(kernel, rows, columns, k);
  std::byte* const sums = kAreas[3].place(own.sums, at_end);
  std::fill_n(sums, own.sums, kUnwritten);
  const std::string where = fmt::format(", with Rows={}, columns={} and k={}", rows, columns, k);
  if (!survives(
          rvvgemm_user_tile.run.at(rows - 1),
          {{kAreas[0].place(own.x, at_end), kAreas[1].place(own.w, at_end), own.w_stride, k,
            columns, kAreas[2].place(own.sums, at_end), own.sums_stride, sums, own.sums_stride},
           reinterpret_cast<const float*>(kAreas[4].place(own.x_scales, at_end)),
           last ? 1U : 0U,
           &slabs_of(kernel)})) {
    std::string what;
    for (const Guarded& area : kAreas) {
      what += area.misuse(fault_address);
    }
    return {{},
            KernelStatus::crashed,
            (what.empty() ? "it reached memory that is not its own" : what) + where};
  }
  for (std::size_t byte = 0; byte < own.sums; ++byte) {
    if (byte / sizeof(float) % own.sums_stride >= columns && sums[byte] != kUnwritten) {
      return {{}, KernelStatus::wrong, "it wrote past the columns of a row of sums" + where};
    }
  }
  return {};
}

KernelPoint check_all_accesses(const rvvgemm::Kernel& kernel, std::size_t rows, std::size_t lanes) {
  using Sizes = std::vector<std::size_t>;
  const std::size_t block = slabs_of(kernel).block_k;
  const bool slabs = kernel.reads_slabs();
  for (const std::size_t k :
       slabs ? Sizes{block, 2 * block, 3 * block} : Sizes{1, 2, 3, 4, 5, 7, 8, 9, 16, 17, 32, 33}) {
    for (const std::size_t columns : slabs ? Sizes{lanes} : Sizes{lanes, lanes - 1, 1}) {
      for (const bool at_end : {true, false}) {
        if (KernelPoint found = check_accesses(kernel, rows, columns, k, at_end, k != 2 * block);
            found.is_faulty()) {
          return found;
        }
      }
    }
  }
  return {};
}

// A tile for a unit shares its calls with the library's RVV tile. So this runs each call by that
// too, and notes whether the bits differ.
LinearFunction beside_rvv(bool& differs) {
  return [&differs](const rvvgemm_weight* weight, const rvvgemm_call* call) {
    const auto bytes =
        static_cast<std::size_t>(call->m * call->y_stride) * rvvgemm::type_info(call->y_type).bytes;
    std::vector<std::byte> expected(bytes);
    rvvgemm_schedule schedule = *call->schedule;
    schedule.method = RVVGEMM_METHOD_SLABS;
    rvvgemm_call theirs = *call;
    theirs.schedule = &schedule;
    theirs.y = expected.data();
    expect_ok(rvvgemm_linear(weight, &theirs));
    const rvvgemm_status status = rvvgemm_linear(weight, call);
    differs = differs || std::memcmp(expected.data(), call->y, bytes) != 0;
    return status;
  };
}

}  // namespace

KernelPoint check_contract(const Machine& machine) {
  constexpr unsigned kMostSeconds = 5;
  const Target& target = machine.target;
  const rvvgemm::user::Tile& tile = rvvgemm_user_tile;
  const rvvgemm::Kernel& kernel = *rvvgemm::user_kernel();
  if (!target.features.has(kernel.needs)) {
    return {};
  }
  Team team(machine.topology, 1);
  team.get_ready(Placement::compact, 1);  // on a core with the unit, if any has one
  for (int rows = 1; rows <= tile.rows; ++rows) {
    alarm(kMostSeconds);
    if (KernelPoint found =
            check_all_accesses(kernel, static_cast<std::size_t>(rows), target.lanes(tile.lmul));
        found.is_faulty()) {
      return found;
    }
  }
  const Format format{kernel.dtype, rvvgemm::format_of(kernel.dtype).usual_x_type};
  bool differs = false;
  Verifier verifier(HUGE_VAL, kernel.has_variant() ? beside_rvv(differs) : rvvgemm_linear);
  for (const Config& config : every_kernel(target, format)) {
    for (const Problem& problem : config.method == RVVGEMM_METHOD_USER
                                      ? edge_problems(config, format)
                                      : std::vector<Problem>()) {
      alarm(kMostSeconds);
      if (const Verdict verdict = verifier.verify(problem, config); !verdict.passed() || differs) {
        return {{},
                KernelStatus::wrong,
                fmt::format("{}, on {} with tiles of up to {} rows",
                            verdict.passed() ? "its bits are not those of the other cores' tile"
                                             : verdict.comparison.first_failure,
                            describe(problem), config.tile_rows)};
      }
    }
  }
  return {};
}

}  // namespace rvvtune
