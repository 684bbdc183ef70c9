// The tracer on guest/known.cpp, beside QEMU and beside accesses that are known.
#include <set>

#include "input/lists.h"
#include "machine/subprocess.h"
#include "simulate/simulation.h"
#include "support/riscv64.h"
#include "trace/requests.h"

namespace rvvtune::test {
namespace {

class SimulatedTrace : public WithRiscv64 {
 protected:
  [[nodiscard]] std::string output_of(const std::string& job) const {
    CoreModel core(find_tools(board), "");
    return simulate({Executable(path), {job}}, std::array{0, 1}, constants_of(board), core).output;
  }

  const std::string path = riscv64 / "tests/known";
};

TEST_F(SimulatedTrace, EachInstructionGivesWhatItDoesUnderQemu) {
  const std::string expected = run_process(find_tools(board).guest({path, "compute"})).out;
  EXPECT_GT(std::ranges::count(expected, '\n'), 180);
  EXPECT_EQ(output_of("compute"), expected);
}

TEST_F(SimulatedTrace, EachKindOfAccessTouchesItsLines) {
  const std::map<Access, std::string> names{{Access::load, "load"},
                                            {Access::store, "store"},
                                            {Access::strided_store, "strided"},
                                            {Access::prefetch, "hint"}};
  const Executable program(path);
  Process process({program, {"access"}});
  Tracer tracer(process);
  Thread thread(process, 256);
  thread.begin(process.first_thread());
  const std::span<std::uint64_t, 6> arguments(&thread.hart.x[Hart::kA0], 6);
  std::string traced;
  std::set<std::string> lines;
  for (Address first = 0, bytes = 0;;) {
    tracer.run(thread, true);
    for (const LineAccess& one : thread.trace.accesses) {
      if (const Address offset = Address{one.line} * 64 - first; offset < bytes) {
        lines.insert(fmt::format("{}{} ", names.at(one.access), offset / 64));
      }
    }
    const std::uint64_t number = thread.hart.x[Hart::kA7];
    if (!thread.asks) {
      continue;
    }
    if (static_cast<Service>(number) == Service::start) {
      std::tie(first, bytes) = std::pair(arguments[0], arguments[1]);
    } else if (static_cast<Service>(number) != Service::stop) {
      arguments[0] = static_cast<std::uint64_t>(process.system_call(number, arguments));
    } else if (arguments[0] == 0) {
      traced += fmt::format("{}\n", fmt::join(std::exchange(lines, {}), ""));
    } else {
      break;
    }
  }
  EXPECT_EQ(std::ranges::count(traced, '\n'), 15);
  EXPECT_EQ(traced, process.output());
}

TEST_F(SimulatedTrace, ModelledTimeSharesTheWorkOut) {
  const std::string taken = output_of("share");
  EXPECT_NEAR(std::stoi(taken), 300, 6);
  EXPECT_EQ(output_of("share"), taken);
}

TEST_F(SimulatedTrace, AWildAddressOrAnotherKindOfProgramIsAnError) {
  EXPECT_TRUE(refuses<std::runtime_error>([&] { return output_of("16"); }, "the address 0x10"));
  EXPECT_TRUE(refuses([] { return Executable(RVVGEMM_PROGRAM); }, "no static riscv64 program"));
}

}  // namespace
}  // namespace rvvtune::test
