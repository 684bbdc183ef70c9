// Races llama.cpp with our back end against the stock engine.
#include "input/record.h"
#include "llama/programs.h"
#include "llama/threads.h"
#include "machine/stopwatch.h"
#include "output/console.h"
#include "run/deploy.h"
#include "run/signals.h"

namespace rvvtune {
namespace {

struct EngineRace {
  const DeployRequest& request;
  EnginePrograms stock{request.llama, std::nullopt, request.model_file, check_in};
  EnginePrograms ours{request.llama, request.work / kDeployedLauncher, request.model_file,
                      check_in};
  Stopwatch watch = {};

  // Both sides try the same on their own cores, on a short request. The first few are tried
  // whatever they take.
  void choose_threads(const Machine& of_stock, const Machine& of_ours, Deployment& found,
                      double until_seconds) const {
    constexpr Tokens kShort{128, 16};
    constexpr std::size_t kAlwaysTried = 6;
    constexpr int kMostPasses = 5;
    const Tokens tokens{std::min(found.tokens.prompt, kShort.prompt),
                        std::min(found.tokens.generated, kShort.generated)};
    const auto scale = [](std::int64_t whole, std::int64_t part) {
      return static_cast<double>(whole) / static_cast<double>(std::max<std::int64_t>(1, part));
    };
    const std::array all{threadings_for(of_stock), threadings_for(of_ours)};
    const std::size_t most = std::max(all[0].size(), all[1].size());
    std::array<std::vector<ThreadTrial>, 2> trials;
    for (std::size_t turn = 0;
         turn < kMostPasses * most && (turn < kAlwaysTried || watch.seconds() < until_seconds);
         ++turn) {
      for (std::size_t side = 0; side < all.size(); ++side) {
        const std::size_t index = turn % all[side].size();
        const Threading& threading = all[side][index];
        print_progress(fmt::format("trying {} threads", threading.threads),
                       watch.seconds() / until_seconds);
        const EngineRun run = (side == 0 ? stock : ours).time(tokens, threading, threading);
        if (turn == index) {
          trials[side].push_back({threading, {HUGE_VAL, HUGE_VAL}});
        }
        EngineRun& best = trials[side][index].run;
        best.prefill_ns =
            std::min(best.prefill_ns, run.prefill_ns * scale(found.tokens.prompt, tokens.prompt));
        best.decode_ns = std::min(best.decode_ns,
                                  run.decode_ns * scale(found.tokens.generated, tokens.generated));
      }
    }
    found.stock = best_threads(trials.front(), false);
    found.ours = best_threads(trials.back(), of_ours.target.chip.has_units());
    if (all[0] == all[1] &&
        (found.ours.prefill != found.stock.prefill || found.ours.decode != found.stock.decode)) {
      found.stock_runner_up = found.ours;
    }
  }

  // Rounding can make a router choose another expert, which moves the logits of that prompt. A
  // wrong kernel moves those of every prompt. So a mixture gets further ones while they disagree.
  void compare_logits(Deployment& found) const {
    constexpr std::array kPrompts{"The capital of France is Paris, and the capital of Italy is",
                                  "Water freezes at zero degrees, and it boils at",
                                  "The day after Monday is Tuesday, and the day after that is"};
    const bool has_experts =
        !std::ranges::all_of(request.chosen.source->layers, &Routing::is_dense, &Layer::routing);
    const std::filesystem::path folder = request.work / "logits";
    for (const char* const prompt : kPrompts) {
      found.logit_distance = logit_distance(stock.logits(prompt, found.stock, folder),
                                            ours.logits(prompt, found.ours, folder));
      if (!has_experts || !found.logits_disagree()) {
        return;
      }
    }
  }

  // The count of rounds follows from the clock alone, never from their outcome, so the interval
  // holds. Each side goes first in every other round.
  void time_rounds(Deployment& found, double until_seconds) const {
    constexpr std::size_t kMostRounds = 40;
    double round_seconds = 0;
    for (std::size_t round = found.ours.runs.size();
         round < kLeastForInterval ||
         (round < kMostRounds && watch.seconds() + round_seconds < until_seconds);
         ++round) {
      const double left = std::max(
          std::min(until_seconds - watch.seconds(),
                   round_seconds * static_cast<double>(kMostRounds - round)),
          round_seconds * (static_cast<double>(kLeastForInterval) - static_cast<double>(round)));
      const double spent = round_seconds * static_cast<double>(round);
      print_progress(fmt::format("round {}", round + 1), spent == 0 ? 0 : spent / (spent + left),
                     spent == 0 ? std::nullopt : std::optional(left));
      const Stopwatch one;
      Deployment next = found;  // an interruption leaves whole rounds
      std::vector sides{&next.stock, &next.ours};
      if (next.stock_runner_up) {
        sides.push_back(&*next.stock_runner_up);
      }
      if (round % 2 == 0) {
        std::ranges::reverse(sides);
      }
      for (EngineSide* const side : sides) {
        side->runs.push_back(
            (side == &next.ours ? ours : stock).time(found.tokens, side->prefill, side->decode));
      }
      found = next;
      save(found);
      round_seconds = one.seconds();
    }
  }

  void save(const Deployment& found) const {
    Destination(request.work / kRaceFile).write(json_text(json_of(found), -1));
  }
};

}  // namespace

void require_both_work(const DeployRequest& request) {
  const EngineRace race{request};
  race.stock.require_working();
  race.ours.require_working();
}

void race_engines(const DeployRequest& request, const Machine& of_stock, const Machine& of_ours,
                  double seconds, Deployment& found) {
  constexpr double kThreadsShare = 0.2;
  const EngineRace race{request};
  try {
    if (const std::filesystem::path file = request.work / kRaceFile;
        std::filesystem::exists(file)) {
      const Json json = read_json(file, kMostSettingsBytes);
      found = read_as<Deployment>(Field(json, file));
    } else {
      print_note("3/4 Finding the best threads for both engines, and comparing their logits");
      race.choose_threads(of_stock, of_ours, found, std::max(kThreadsShare * seconds, 1.0));
      race.compare_logits(found);
      race.save(found);
    }
    if (!found.logits_disagree()) {
      print_note("4/4 Timing both engines in turns");
      race.time_rounds(found, seconds);
    }
  } catch (const Interruption&) {
    return;
  }
}

}  // namespace rvvtune
