#include "run/engine_race.h"

#include "input/record.h"
#include "llama/programs.h"
#include "llama/threads.h"
#include "machine/stopwatch.h"
#include "output/console.h"
#include "output/destination.h"
#include "run/signals.h"

namespace rvvtune {
namespace {

struct Interruption : std::exception {};

class EngineRace {
 public:
  explicit EngineRace(const RaceRequest& request)
      : request_(request),
        stock_(request.llama, std::nullopt, request.model_file, check_in),
        ours_(request.llama, request.launcher, request.model_file, check_in) {}

  void require_both_work() const {
    stock_.require_working();
    ours_.require_working();
  }

  // Both sides try the same, on a short request. The first few are tried whatever they take.
  void choose_threads(Deployment& found, double until_seconds) const {
    constexpr Tokens kShort{128, 16};
    constexpr std::size_t kAlwaysTried = 6;
    constexpr int kMostPasses = 5;
    const Tokens tokens{std::min(found.tokens.prompt, kShort.prompt),
                        std::min(found.tokens.generated, kShort.generated)};
    const auto scale = [](std::int64_t whole, std::int64_t part) {
      return static_cast<double>(whole) / static_cast<double>(std::max<std::int64_t>(1, part));
    };
    const std::vector<Threading> all = threadings_for(request_.machine);
    std::array<std::vector<ThreadTrial>, 2> trials;
    for (std::size_t turn = 0; turn < kMostPasses * all.size() &&
                               (turn < kAlwaysTried || watch_.seconds() < until_seconds);
         ++turn) {
      const std::size_t index = turn % all.size();
      print_progress(fmt::format("trying {} threads", all[index].threads),
                     watch_.seconds() / until_seconds, std::nullopt);
      for (const auto& [engine, own] :
           {std::pair(&stock_, &trials.front()), std::pair(&ours_, &trials.back())}) {
        const EngineRun run = engine->time(tokens, all[index], all[index]);
        EngineRun& best =
            (turn == index ? own->emplace_back(ThreadTrial{all[index], {HUGE_VAL, HUGE_VAL}})
                           : (*own)[index])
                .run;
        best.prefill_ns =
            std::min(best.prefill_ns, run.prefill_ns * scale(found.tokens.prompt, tokens.prompt));
        best.decode_ns = std::min(best.decode_ns,
                                  run.decode_ns * scale(found.tokens.generated, tokens.generated));
      }
    }
    found.stock = best_threads(trials.front(), false);
    found.ours = best_threads(trials.back(), request_.machine.target.chip.has_units());
    if (found.ours.prefill != found.stock.prefill || found.ours.decode != found.stock.decode) {
      found.stock_runner_up = found.ours;
    }
  }

  void compare_logits(Deployment& found) const {
    const std::filesystem::path folder = request_.work / "logits";
    found.logit_distance =
        logit_distance(stock_.logits(found.stock, folder), ours_.logits(found.ours, folder));
  }

  // The count of rounds follows from the clock alone, never from their outcome, so the interval
  // holds. Each side goes first in every other round.
  void time_rounds(Deployment& found, double until_seconds) const {
    constexpr std::size_t kMostRounds = 40;
    double round_seconds = 0;
    for (std::size_t round = found.ours.runs.size();
         round < kLeastForInterval ||
         (round < kMostRounds && watch_.seconds() + round_seconds < until_seconds);
         ++round) {
      const double left = std::max(
          std::min(until_seconds - watch_.seconds(),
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
            (side == &next.ours ? ours_ : stock_).time(found.tokens, side->prefill, side->decode));
      }
      found = next;
      save(found);
      round_seconds = one.seconds();
    }
  }

  void save(const Deployment& found) const {
    Destination(request_.work / kRaceFile).write(json_text(json_of(found), -1));
  }

 private:
  static void check_in() {
    if (interrupted()) {
      throw Interruption();
    }
  }

  Stopwatch watch_;
  const RaceRequest& request_;
  EnginePrograms stock_;
  EnginePrograms ours_;
};

}  // namespace

void require_both_work(const RaceRequest& request) { EngineRace(request).require_both_work(); }

Deployment race_engines(const RaceRequest& request, Deployment found, double seconds) {
  constexpr double kThreadsShare = 0.2;
  const EngineRace race(request);
  try {
    if (const std::filesystem::path file = request.work / kRaceFile;
        std::filesystem::exists(file)) {
      const Json json = read_json(file, kMostSettingsBytes);
      found = read_as<Deployment>(Field(json, file));
    } else {
      print_note("3/4 Finding the best threads for both engines, and comparing their logits");
      race.choose_threads(found, std::max(kThreadsShare * seconds, 1.0));
      race.compare_logits(found);
      race.save(found);
    }
    if (!found.logits_disagree()) {
      print_note("4/4 Timing both engines in turns");
      race.time_rounds(found, seconds);
    }
  } catch (const Interruption&) {
    return found;
  }
  return found;
}

}  // namespace rvvtune
