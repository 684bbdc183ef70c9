// sweep-model BOARD PROBE_PROGRAM [--whole | --range], for model-accuracy. Each line of stdin has
// the threads, m, n, k, mr, nr, mc, nc and kc of a GEMM, and gets a line of JSON with its modelled
// costs.
#include <iostream>

#include "input/json.h"
#include "simulate/range.h"
#include "simulate/tools.h"
#include "sweep/gemm.h"

namespace rvvtune::sweep {
namespace {

Json phase_json(const Tally& tally) {
  return {{"cycles", tally.loop_cycles + tally.stall_cycles()},
          {"l2_load_access", tally.l1.misses + tally.l1.prefetched},
          {"l2_load_miss", tally.l2.misses},
          {"l1d_miss", tally.l1.misses},
          {"l1d_prefetch_refill", tally.l1.prefetched}};
}

void run(const std::vector<std::string>& words) {
  const Board board = board_named(words.at(0));
  const Constants constants = constants_of(board);
  // These two change the replay most. Leaving the others out saves time, and only narrows a range.
  std::vector<Variation> variations = variations_of(board);
  std::erase_if(variations, [](const Variation& one) {
    return one.name != "sustained_dram_share" && one.name != "misses_in_flight";
  });
  Tools tools = find_tools(board);
  tools.probe_program = words.at(1);
  CoreModel core(tools, model_cache_folder());
  const double cycles_per_ms = constants.cycles_per_ns * 1e6;
  for (Gemm g{};
       std::cin >> g.threads >> g.m >> g.n >> g.k >> g.mr >> g.nr >> g.mc >> g.nc >> g.kc;) {
    const GemmCost cost = model_gemm(g, core, constants, words.back() == "--whole");
    Json json = {{"total_ms", cost.cycles / cycles_per_ms},
                 {"pack_ms", cost.pack_cycles / cycles_per_ms},
                 {"step_cycles", step_cycles(g, core, constants)},
                 {"pack", phase_json(cost.packing)},
                 {"compute", phase_json(cost.computing)}};
    if (words.back() == "--range") {
      std::vector<double> varied(variations.size());
      std::ranges::transform(variations, varied.begin(), [&](const Variation& one) {
        return model_gemm(g, core, one.constants, false).cycles / cycles_per_ms;
      });
      json["range_ms"] = range_around(json["total_ms"], board.errors, "fp32", variations, varied);
    }
    std::cout << json << '\n';
  }
}

}  // namespace
}  // namespace rvvtune::sweep

int main(int argc, char** argv) {
  try {
    rvvtune::sweep::run({argv + 1, argv + argc});
    return EXIT_SUCCESS;
  } catch (const std::exception& error) {
    std::cerr << "sweep-model: " << error.what() << '\n';
    return EXIT_FAILURE;
  }
}
