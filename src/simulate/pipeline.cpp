#include "simulate/pipeline.h"

#include <future>
#include <set>
#include <sstream>

#include "emulate/emulator.h"
#include "input/error.h"
#include "machine/subprocess.h"

namespace rvvtune {
namespace {

// llvm-mca is quadratic in the vsetvli of its input, so a long trace is cut into windows, each
// opened by the vsetvli in force, and a run gets few of them.
constexpr std::size_t kWindow = 4000;
constexpr std::size_t kLinesInARun = 3000;
constexpr std::size_t kRunsAtOnce = 4;

// A window of a trace.
struct Region {
  std::size_t owner;
  std::vector<std::string_view> instructions;
};

using McaRun = std::vector<Region>;

std::vector<std::string> with_target(std::vector<std::string> command, const Tools& tools) {
  command.insert(command.end(), tools.llvm_target.begin(), tools.llvm_target.end());
  return command;
}

// LLVM's X60 has no timing for a prefetch, nor for the fence that guards a static variable, so each
// is timed as a load. Any other instruction that it cannot schedule makes llvm-mca fail and name
// it.
std::string_view as_scheduled(std::string_view instruction) {
  const bool untimed = instruction.starts_with("prefetch.r") || instruction == "fence\tr, rw";
  return untimed ? "lb zero, 0(sp)" : instruction;
}

std::string output_of(const std::vector<std::string>& command, std::string_view input) {
  Finished finished = run_process(command, input);
  if (const std::size_t at = finished.err.find("note: instruction:"); at != std::string::npos) {
    throw InputError("{} has no timing for an instruction; {}", command.front(),
                     finished.err.substr(at));
  }
  if (finished.status != 0) {
    throw_failure_of(command.front(), finished);
  }
  return std::move(finished.out);
}

// For each region, llvm-mca writes its "Total Cycles:", and under a heading that ends in
// "Instructions:", a row for each instruction. A row's third column is the reciprocal throughput.
std::vector<CoreCost> costs_of_regions(const Tools& tools, const McaRun& run) {
  std::string text;
  for (const Region& region : run) {
    text += "# LLVM-MCA-BEGIN\n";
    for (const std::string_view instruction : region.instructions) {
      const std::string stand_in = stand_in_for(instruction);
      text += (stand_in.empty() ? std::string(instruction) : stand_in) + '\n';
    }
    text += "# LLVM-MCA-END\n";
  }
  std::istringstream report(
      output_of(with_target({tools.mca, "-mtriple=riscv64", "-iterations=1", "-call-latency=1",
                             "-all-views=false", "-summary-view", "-instruction-info"},
                            tools),
                text));
  constexpr std::string_view kLabel = "Total Cycles:";
  std::vector<CoreCost> costs;
  double cycles = 0;
  for (std::string line; costs.size() < run.size() && std::getline(report, line);) {
    if (line.starts_with(kLabel)) {
      cycles = std::stod(line.substr(kLabel.size()));
    } else if (line.ends_with(" Instructions:")) {
      std::vector<Instruction> timed;
      for (const std::string_view instruction : run[costs.size()].instructions) {
        double& busy = timed.emplace_back(Instruction{instruction, 0}).busy_cycles;
        std::getline(report >> busy >> busy >> busy, line);
        if (!stand_in_for(instruction).empty()) {
          std::getline(report, line);  // the second half of its stand-in
        }
      }
      costs.push_back({cycles, count_issue(timed), {}});
    }
  }
  if (costs.size() != run.size() || !report) {
    throw std::runtime_error(
        fmt::format("{} timed {} of {} regions; use LLVM 22", tools.mca, costs.size(), run.size()));
  }
  return costs;
}

}  // namespace

void CoreCost::add(const CoreCost& other, double times) {
  cycles += times * other.cycles;
  issue.add(other.issue, times);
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
      lines.push_back(line.starts_with("smt.") ? line.substr(4) : line);  // a vendor's prefix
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
  std::vector<McaRun> runs;
  std::size_t lines = kLinesInARun;
  for (std::size_t owner = 0; owner < traces.size(); ++owner) {
    std::vector<std::string_view> opening;
    for (std::size_t start = 0; start < traces[owner].size(); start += kWindow) {
      if (lines >= kLinesInARun) {
        runs.emplace_back();
        lines = 0;
      }
      Region& region = runs.back().emplace_back(Region{owner, opening});
      for (const std::uint32_t word :
           std::span(traces[owner])
               .subspan(start, std::min(kWindow, traces[owner].size() - start))) {
        const std::string& instruction = assembly_.at(word);
        ++costs[owner].mix[instruction.substr(0, instruction.find_first_of(" \t"))];
        if (instruction.starts_with("vset")) {
          opening.assign(1, instruction);
        }
        region.instructions.push_back(as_scheduled(instruction));
        ++lines;
      }
    }
  }
  for (std::size_t first = 0; first < runs.size(); first += kRunsAtOnce) {
    std::vector<std::future<std::vector<CoreCost>>> running;
    for (const McaRun& run :
         std::span(runs).subspan(first, std::min(kRunsAtOnce, runs.size() - first))) {
      running.push_back(
          std::async(std::launch::async, costs_of_regions, std::cref(tools_), std::cref(run)));
    }
    for (std::size_t i = 0; i < running.size(); ++i) {
      const std::vector<CoreCost> found = running[i].get();
      for (std::size_t region = 0; region < found.size(); ++region) {
        costs[runs[first + i][region].owner].add(found[region], 1);
      }
    }
  }
  return costs;
}

}  // namespace rvvtune
