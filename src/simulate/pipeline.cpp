#include "simulate/pipeline.h"

#include <future>
#include <set>
#include <sstream>

#include "emulate/emulator.h"
#include "input/error.h"
#include "input/json.h"
#include "machine/subprocess.h"

namespace rvvtune {
namespace {

// llvm-mca is quadratic in the vsetvli of its input, so a run gets few of them.
constexpr std::size_t kLinesInARun = 3000;
constexpr std::size_t kRunsAtOnce = 4;

using McaRun = std::span<const Pipeline::Listing>;

std::vector<std::string> with_target(std::vector<std::string> command, const Tools& tools) {
  command.insert(command.end(), tools.llvm_target.begin(), tools.llvm_target.end());
  return command;
}

// LLVM's X60 has no timing for a prefetch, nor for most fences, so each is timed as a load. Any
// other instruction that it cannot schedule makes llvm-mca fail and name it.
std::string_view as_scheduled(std::string_view instruction) {
  const bool untimed = instruction.starts_with("prefetch") || instruction.starts_with("fence");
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

std::string mca_report(const Tools& tools, McaRun run, const std::vector<std::string>& views) {
  std::string text;
  for (const Pipeline::Listing& region : run) {
    text += "# LLVM-MCA-BEGIN\n";
    for (const std::string_view instruction : region) {
      const std::string stand_in = stand_in_for(instruction);
      text += (stand_in.empty() ? std::string(as_scheduled(instruction)) : stand_in) + '\n';
    }
    text += "# LLVM-MCA-END\n";
  }
  std::vector<std::string> command{tools.mca,         "-mtriple=riscv64", "-iterations=1",
                                   "-call-latency=1", "-all-views=false", "-instruction-info"};
  command.insert(command.end(), views.begin(), views.end());
  return output_of(with_target(command, tools), text);
}

// For each region, llvm-mca writes its "Total Cycles:", and under a heading that ends in
// "Instructions:", a row for each instruction. A row's third column is the reciprocal throughput.
std::vector<CoreCost> costs_of_regions(const Tools& tools, McaRun run) {
  std::istringstream report(mca_report(tools, run, {"-summary-view"}));
  constexpr std::string_view kLabel = "Total Cycles:";
  std::vector<CoreCost> costs;
  double cycles = 0;
  for (std::string line; costs.size() < run.size() && std::getline(report, line);) {
    if (line.starts_with(kLabel)) {
      cycles = std::stod(line.substr(kLabel.size()));
    } else if (line.ends_with(" Instructions:")) {
      std::vector<Instruction> timed;
      for (const std::string_view instruction : run[costs.size()]) {
        double& busy = timed.emplace_back(Instruction{as_scheduled(instruction), 0}).busy_cycles;
        std::getline(report >> busy >> busy >> busy, line);
        if (!stand_in_for(instruction).empty()) {
          std::getline(report, line);  // the second half of its stand-in
        }
      }
      costs.push_back({cycles, {}});
      for (const IssueCounts& one : count_issue(timed)) {
        costs.back().issue.add(one, 1);
      }
    }
  }
  if (costs.size() != run.size() || !report) {
    throw std::runtime_error(
        fmt::format("{} timed {} of {} regions; use LLVM 22", tools.mca, costs.size(), run.size()));
  }
  return costs;
}

}  // namespace

void Pipeline::learn(std::span<const Words> all) {
  std::set<std::uint32_t> unknown;
  for (const Words& words : all) {
    std::ranges::copy_if(words, std::inserter(unknown, unknown.end()),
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

std::vector<Pipeline::Listing> Pipeline::disassembled(std::span<const Words> all) {
  learn(all);
  return mapped(all, [this](const Words& words) {
    return mapped(words,
                  [this](std::uint32_t word) { return std::string_view(assembly_.at(word)); });
  });
}

std::vector<Issued> Pipeline::timeline(const Listing& code) const {
  const Json report =
      parse_json(mca_report(tools_, {&code, 1},
                            {"-json", "-timeline", "-timeline-max-cycles=0", "-resource-pressure"}),
                 tools_.mca);
  const Json& region = report.at("CodeRegions").at(0);
  const Json& times = region.at("TimelineView").at("TimelineInfo");
  const Json& facts = region.at("InstructionInfoView").at("InstructionList");
  std::vector<Issued> all;
  std::vector<std::size_t> owners;  // of each of llvm-mca's rows, of which a stand-in has two
  for (const std::string_view instruction : code) {
    const std::size_t first = owners.size();
    owners.insert(owners.end(), stand_in_for(instruction).empty() ? 1 : 2, all.size());
    all.push_back({std::string(instruction), times.at(first).at("CycleIssued"),
                   times.at(owners.size() - 1).at("CycleExecuted"),
                   facts.at(first).at("RThroughput")});
  }
  for (const Json& use : region.at("ResourcePressureView").at("ResourcePressureInfo")) {
    if (const std::size_t row = use.at("InstructionIndex"); row < owners.size()) {  // else a total
      const std::size_t unit = use.at("ResourceIndex");
      all[owners[row]].units[report.at("TargetInfo").at("Resources").at(unit)] =
          use.at("ResourceUsage");
    }
  }
  return all;
}

std::vector<CoreCost> Pipeline::run(std::span<const Words> all) {
  const std::vector<Listing> listings = disassembled(all);
  std::vector<CoreCost> costs;
  for (McaRun left = listings; !left.empty();) {
    std::vector<std::future<std::vector<CoreCost>>> running;
    while (!left.empty() && running.size() < kRunsAtOnce) {
      std::size_t count = 0;
      for (std::size_t lines = 0; count < left.size() && lines < kLinesInARun; ++count) {
        lines += left[count].size();
      }
      running.push_back(
          std::async(std::launch::async, costs_of_regions, std::cref(tools_), left.first(count)));
      left = left.subspan(count);
    }
    for (auto& one : running) {
      std::ranges::copy(one.get(), std::back_inserter(costs));
    }
  }
  return costs;
}

}  // namespace rvvtune
