#include "report/summary.h"

namespace rvvtune {
namespace {

// The largest first.
std::vector<std::pair<std::string, double>> by_size(const auto& amounts) {
  std::vector<std::pair<std::string, double>> rows(amounts.begin(), amounts.end());
  std::ranges::stable_sort(rows, std::greater(), &std::pair<std::string, double>::second);
  return rows;
}

std::string share_text(double part, const std::map<std::string, std::int64_t>& all) {
  double total = 0;
  for (const auto& [name, amount] : all) {
    total += static_cast<double>(amount);
  }
  return fmt::format("{:.1f}%", 100 * part / total);
}

std::string tile_text(const Explanation& tile) {
  TextTable mix({"instruction", ">a K step"});
  for (const auto& [mnemonic, count] : by_size(tile.mix_a_k_step)) {
    mix.add({mnemonic, fmt::format("{:.3g}", count)});
  }
  const auto macs = static_cast<double>(tile.rows * tile.columns);
  return wrapped(fmt::format("By llvm-mca, its {} x {} tile takes {:.2f} cycles a K step, which is "
                             "{:.2f} MAC/cycle, and "
                             "{:.0f} more a call.\n"
                             "With loads at their cost on the board, a K step takes {:.2f} cycles, "
                             "or {:.2f} MAC/cycle.\n"
                             "Scalar loads that no product hides: {:.3g} a K step. Spills and "
                             "whole-register moves: "
                             "{:.3g}.\n\n",
                             tile.rows, tile.columns, tile.cycles_a_k_step,
                             macs / tile.cycles_a_k_step, tile.cycles_a_call,
                             tile.board_cycles_a_k_step, macs / tile.board_cycles_a_k_step,
                             tile.late_loads_a_k_step, tile.spills_a_k_step)) +
         mix.text();
}

std::string routines_text(const Explanation& call) {
  TextTable table({"routine, on all workers", ">cycles by llvm-mca", ">share", ">cache stalls"});
  for (const auto& [name, cycles] : by_size(call.cycles_by_routine)) {
    const auto stalls = call.stalls_by_routine.find(name);
    table.add({name, fmt::format("{:.0f}", cycles), share_text(cycles, call.cycles_by_routine),
               stalls == call.stalls_by_routine.end() ? "" : std::to_string(stalls->second)});
  }
  return table.text();
}

std::string causes_text(const Explanation& call) {
  static const std::map<std::string, std::string> kMeanings{
      {"compute", "instructions, by llvm-mca"},
      {"loads", "loads that llvm-mca hides and the board does not"},
      {"l1_refills", "taking lines into L1"},
      {"l2_waits", "waiting for L2"},
      {"dram_waits", "waiting for DRAM"},
      {"store_waits", "waiting to store"},
      {"threads", "the fork and the barrier"}};
  TextTable table({"the slowest worker's time goes to", ">cycles", ">share"});
  for (const auto& [cause, cycles] : by_size(call.cycles_by_cause)) {
    table.add({kMeanings.contains(cause) ? kMeanings.at(cause) : cause,
               fmt::format("{:.0f}", cycles), share_text(cycles, call.cycles_by_cause)});
  }
  return table.text();
}

std::string traffic_text(const Explanation& call) {
  TextTable table({"modelled traffic, in lines", ">accesses", ">misses", ">prefetched",
                   ">read from below", ">written below"});
  const auto bytes = [](std::int64_t lines) {
    return bytes_text(static_cast<double>(lines) * rvvgemm::kCacheLine);
  };
  for (const auto& [level, lines] : call.traffic) {
    table.add({level, std::to_string(lines.accesses), std::to_string(lines.misses),
               std::to_string(lines.prefetched), bytes(lines.misses + lines.prefetched),
               bytes(lines.written)});
  }
  return table.text();
}

}  // namespace

std::string explanation_of(const Result& result) {
  if (!result.chosen.modelled || !result.chosen.modelled->explanation) {
    return "";
  }
  const Explanation& call = *result.chosen.modelled->explanation;
  return fmt::format(
      "\n{}{}\n{}\n{}\n{}",
      wrapped(fmt::format("{}, {} {}", result.chosen.kernel, describe(result.problem),
                          result.point ? describe(result.point->settings) : "")),
      tile_text(call), routines_text(call), causes_text(call), traffic_text(call));
}

}  // namespace rvvtune
