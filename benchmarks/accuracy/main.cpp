// accuracy-model BOARD SWEEP_PROGRAM GGML_SOURCES [--whole | --range], for model-accuracy. Each
// line of stdin names a call, and gets a line of JSON with its modelled costs:
//
//   sweep THREADS M N K MR NR MC NC KC       the published sweep's GEMM
//   PEER THREADS M N K DTYPE cold|warm       a product of a --peer, in any of ggml's types
//   ours THREADS M N K DTYPE cold|warm       our `default`
//   model THREADS CONFIG PROMPT GENERATED RECIPE
//                                            a model's layers in llama.cpp, and the time of the
//                                            rest
#include <iostream>
#include <numeric>

#include "forward/pass.h"
#include "input/json.h"
#include "llama/traced_ggml.h"
#include "models/recipes.h"
#include "simulate/model_source.h"
#include "simulate/range.h"

namespace rvvtune {
namespace {

Json phase_json(const Tally& tally) {
  return {{"cycles", tally.cycles()},
          {"l2_load_access", tally.l1.misses + tally.l1.prefetched},
          {"l2_load_miss", tally.l2.misses},
          {"l1d_miss", tally.l1.misses},
          {"l1d_prefetch_refill", tally.l1.prefetched}};
}

// llama-bench times a prompt or generates, each from an empty cache.
Json model_json(const Board& board, const std::vector<std::string>& words) {
  std::vector<int> counts(std::stoul(words.at(1)));
  std::iota(counts.begin(), counts.end(), 1);
  const Model model = with_recipe(load_model(words.at(2), kLlamaCpp), words.at(5));
  const std::int64_t prompt = std::stol(words.at(3));
  Pass pass;
  pass.phases = {prompt != 0 ? Phase{"prefill", prompt, {}} : Phase{"decode", 1, {}}};
  pass.prompt_tokens = prompt;
  pass.add_rest(model, ModelSource(board, find_tools(board), "").roofs({{RVVGEMM_FP32}}, counts, 0),
                counts.back(), prompt + std::stol(words.at(4)) / 2, 0);
  return {{"rest_ms", pass.phases[0].rest->ns / 1e6},
          {"layers", mapped(model.layers, [&](const Layer& layer) {
             return Json{{"name", layer.name},
                         {"n", layer.n},
                         {"k", layer.k},
                         {"dtype", dtype_name(layer.own_storage.value_or(*model.storage).dtype)},
                         {"calls", layer.calls_per_token}};
           })}};
}

void run(const std::vector<std::string>& options) {
  const Board board = board_named(options.at(0));
  const Constants constants = constants_of(board);
  const Extent extent = options.back() == "--whole" ? kWhole : kThorough;
  // These two matter most. Leaving the others out saves time, and only narrows a range.
  std::vector<Variation> variations = variations_of(board);
  std::erase_if(variations, [](const Variation& one) {
    return one.name != "sustained_dram_share" && one.name != "misses_in_flight";
  });
  CoreModel core(find_tools(board), model_cache_folder());
  const Executable sweep(options.at(1));
  const Executable probe(core.tools().probe_program);
  std::map<std::string, PeerProgram> peers;
  const auto cost_of = [&](const std::vector<std::string>& words, const Constants& given) {
    std::vector<int> cores(std::stoul(words.at(1)));
    std::iota(cores.begin(), cores.end(), 0);
    if (words[0] == "sweep") {
      // Its pieces are so long that a quick window has enough of them.
      constexpr std::size_t kHeapBytes = 1 << 28;
      return simulate({sweep,
                       {words.begin() + 2, words.end()},
                       {"OMP_NUM_THREADS=" + words[1]},
                       kHeapBytes},
                      cores, given, core, extent == kWhole ? kWhole : kQuick)
          .cost;
    }
    if (words[0] == "ours") {
      const Machine machine = machine_of(board);
      const rvvgemm_dtype dtype = parse_dtype("DTYPE", words.at(5));
      const Problem problem{.m = std::stol(words[2]),
                            .n = std::stol(words[3]),
                            .k = std::stol(words[4]),
                            .dtype = dtype,
                            .x_type = rvvgemm::format_of(dtype).usual_x_type,
                            .cold = words.at(6) == "cold"};
      const Config config =
          named_config("default", machine.target, problem, static_cast<int>(cores.size()));
      return LibraryCall(probe, core, machine, problem, config).multiply(given, extent).cost;
    }
    if (!peers.contains(words[0])) {
      peers.emplace(words[0], build_traced_ggml(
                                  Kit(core.tools(), "model-accuracy"),
                                  find_llama_sources(options.at(2)), board, words[0] == kUnitPeer,
                                  [](const auto& line) { std::cerr << line << '\n'; }));
    }
    const PeerProduct product{words.at(5), std::stol(words[2]), std::stol(words[3]),
                              std::stol(words[4]), words.at(6) == "cold"};
    return PeerCall(peers.at(words[0]), core, product, cores, given).multiply(given, extent).cost;
  };

  const double cycles_per_ms = constants.cycles_per_ns * 1e6;
  for (std::string line; std::getline(std::cin, line);) {
    const std::vector<std::string> words = split_at(line, ' ');
    if (words.at(0) == "model") {
      std::cout << model_json(board, words) << '\n';
      continue;
    }
    const CallCost cost = cost_of(words, constants);
    Json json = {{"total_ms", cost.total() / cycles_per_ms},
                 {"pack", phase_json(cost.by_part[1])},
                 {"compute", phase_json(cost.by_part[2])}};
    if (options.back() == "--range") {
      const std::vector<double> varied = mapped(variations, [&](const Variation& one) {
        return cost_of(words, one.constants).total() / cycles_per_ms;
      });
      json["range_ms"] = range_around(json["total_ms"], board.errors, "fp32", variations, varied);
    }
    std::cout << json << '\n';
  }
}

}  // namespace
}  // namespace rvvtune

int main(int argc, char** argv) {
  try {
    rvvtune::run({argv + 1, argv + argc});
    return EXIT_SUCCESS;
  } catch (const std::exception& error) {
    std::cerr << "accuracy-model: " << error.what() << '\n';
    return EXIT_FAILURE;
  }
}
