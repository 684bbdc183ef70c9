#include "simulate/pipeline.h"

#include <future>
#include <set>
#include <sstream>

#include "input/error.h"
#include "simulate/subprocess.h"

namespace rvvtune {
namespace {

// llvm-mca is quadratic in the vsetvli of its input, so a long trace is cut into windows, each
// opened by the vsetvli in force, and a run gets few of them.
constexpr std::size_t kWindow = 4000;
constexpr std::size_t kLinesInARun = 3000;
constexpr std::size_t kRunsAtOnce = 4;

struct McaRun {
  std::string text;
  std::size_t lines = 0;
  std::vector<std::size_t> owners;  // the trace of each region
};

std::vector<std::string> with_target(std::vector<std::string> command, const Tools& tools) {
  command.insert(command.end(), tools.llvm_target.begin(), tools.llvm_target.end());
  return command;
}

// LLVM's X60 has no timing for a prefetch, nor for the fence that guards a static variable, so each
// is timed as a load. Any other instruction that it cannot schedule makes llvm-mca fail and name
// it.
std::string as_scheduled(const std::string& instruction) {
  const bool untimed = instruction.starts_with("prefetch.r") || instruction == "fence\tr, rw";
  return untimed ? "lb zero, 0(sp)" : instruction;
}

std::vector<double> cycles_of_regions(const Tools& tools, const McaRun& run) {
  std::istringstream report(
      output_of(with_target({tools.mca, "-mtriple=riscv64", "-iterations=1", "-call-latency=1",
                             "-all-views=false", "-summary-view"},
                            tools),
                run.text));
  constexpr std::string_view kLabel = "Total Cycles:";
  std::vector<double> cycles;
  for (std::string line; std::getline(report, line);) {
    if (line.starts_with(kLabel)) {
      cycles.push_back(std::stod(line.substr(kLabel.size())));
    }
  }
  if (cycles.size() != run.owners.size()) {
    throw InputError("{} gave cycles for {} of {} regions; use LLVM 22", tools.mca, cycles.size(),
                     run.owners.size());
  }
  return cycles;
}

}  // namespace

void CoreCost::add(const CoreCost& other, double times) {
  cycles += times * other.cycles;
  for (const auto& [mnemonic, count] : other.mix) {
    mix[mnemonic] += times * count;
  }
}

double CoreCost::instructions(std::string_view starting_with) const {
  double total = 0;
  for (const auto& [mnemonic, count] : mix) {
    total += mnemonic.starts_with(starting_with) ? count : 0;
  }
  return total;
}

void Pipeline::disassemble(std::span<const Trace> traces) {
  std::set<std::uint32_t> unknown;
  for (const Trace& trace : traces) {
    std::ranges::copy_if(trace, std::inserter(unknown, unknown.end()),
                         [this](std::uint32_t word) { return !assembly_.contains(word); });
  }
  if (unknown.empty()) {
    return;
  }
  std::string bytes;
  for (const std::uint32_t word : unknown) {
    const unsigned length = (word & 3U) == 3U ? 4 : 2;  // else compressed
    for (unsigned byte = 0; byte < length; ++byte) {
      bytes += fmt::format("{:#x} ", word >> (8 * byte) & 0xffU);
    }
    bytes += '\n';
  }
  std::istringstream listing(output_of(
      with_target({tools_.disassembler, "--disassemble", "-triple=riscv64"}, tools_), bytes));
  std::vector<std::string> lines;
  for (std::string line; std::getline(listing >> std::ws, line);) {
    if (!line.starts_with('.')) {
      lines.push_back(line);
    }
  }
  if (lines.size() != unknown.size()) {
    throw InputError(
        "the riscv64 build runs an instruction that the board's core has not; check its -march");
  }
  auto line = lines.begin();
  for (const std::uint32_t word : unknown) {
    assembly_[word] = *line++;
  }
}

std::vector<CoreCost> Pipeline::run(std::span<const Trace> traces) {
  disassemble(traces);
  std::vector<CoreCost> costs(traces.size());
  std::vector<McaRun> runs(1);
  for (std::size_t owner = 0; owner < traces.size(); ++owner) {
    std::string vsetvli;
    for (std::size_t start = 0; start < traces[owner].size(); start += kWindow) {
      McaRun& run = runs.back().lines < kLinesInARun ? runs.back() : runs.emplace_back();
      run.owners.push_back(owner);
      run.text += fmt::format("# LLVM-MCA-BEGIN\n{}\n", vsetvli);
      for (const std::uint32_t word :
           std::span(traces[owner])
               .subspan(start, std::min(kWindow, traces[owner].size() - start))) {
        const std::string& instruction = assembly_.at(word);
        ++costs[owner].mix[instruction.substr(0, instruction.find_first_of(" \t"))];
        vsetvli = instruction.starts_with("vset") ? instruction : vsetvli;
        run.text += as_scheduled(instruction) + '\n';
        ++run.lines;
      }
      run.text += "# LLVM-MCA-END\n";
    }
  }
  for (std::size_t first = 0; first < runs.size(); first += kRunsAtOnce) {
    std::vector<std::future<std::vector<double>>> running;
    for (const McaRun& run :
         std::span(runs).subspan(first, std::min(kRunsAtOnce, runs.size() - first))) {
      running.push_back(
          std::async(std::launch::async, cycles_of_regions, std::cref(tools_), std::cref(run)));
    }
    for (std::size_t i = 0; i < running.size(); ++i) {
      const std::vector<double> cycles = running[i].get();
      for (std::size_t region = 0; region < cycles.size(); ++region) {
        costs[runs[first + i].owners[region]].cycles += cycles[region];
      }
    }
  }
  return costs;
}

}  // namespace rvvtune
