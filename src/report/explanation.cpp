#include "report/summary.h"

namespace rvvtune {
namespace {

// The largest first.
std::vector<std::pair<std::string, double>> by_size(const auto& amounts) {
  std::vector<std::pair<std::string, double>> rows(amounts.begin(), amounts.end());
  std::ranges::stable_sort(rows, std::greater(), &std::pair<std::string, double>::second);
  return rows;
}

}  // namespace

std::string explanation_of(const Result& result) {
  if (!result.chosen.modelled || !result.chosen.modelled->explanation) {
    return "";
  }
  const Explanation& tile = *result.chosen.modelled->explanation;
  TextTable mix({"instruction", ">a K step"});
  for (const auto& [mnemonic, count] : by_size(tile.mix_a_k_step)) {
    mix.add({mnemonic, fmt::format("{:.3g}", count)});
  }
  const auto parts = by_size(tile.cycles_by_routine);
  double total = 0;
  for (const auto& [name, cycles] : parts) {
    total += cycles;
  }
  TextTable routines({"routine", ">cycles, all workers", ">share"});
  for (const auto& [name, cycles] : parts) {
    routines.add(
        {name, fmt::format("{:.0f}", cycles), fmt::format("{:.1f}%", 100 * cycles / total)});
  }
  return fmt::format(
      "\n{}, {}\nIts {} x {} tile takes {:.2f} cycles a K step, which is {:.2f} MAC/cycle, and "
      "{:.0f} more a call.\n"
      "Spills and whole-register moves: {:.3g} a K step.\n\n{}\n{}",
      result.chosen.kernel, describe(result.problem), tile.rows, tile.columns, tile.cycles_a_k_step,
      static_cast<double>(tile.rows * tile.columns) / tile.cycles_a_k_step, tile.cycles_a_call,
      tile.spills_a_k_step, mix.text(), routines.text());
}

}  // namespace rvvtune
