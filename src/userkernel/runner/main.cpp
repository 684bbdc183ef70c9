// The runner: the library with a user's tile, which verifies and times whatever the tool asks for.
// A call that takes too long ends it with SIGALRM.
#include <unistd.h>

#include <cstdio>

#include "driver/user_kernel.h"
#include "input/record.h"
#include "measure/clock_source.h"
#include "userkernel/messages.h"
#include "userkernel/runner/contract.h"

namespace rvvtune {
namespace {

Answer of_measurements(const std::vector<Problem>& problems, std::vector<Measurement> all) {
  Answer answer;
  for (Measurement& timed : all) {
    const Problem& problem = problems.at(answer.measured.size() % problems.size());
    answer.measured.emplace_back(Job{"", "", problem}).chosen = std::move(timed);
  }
  return answer;
}

class Server {
 public:
  Answer answer(const Request& asked) {
    const rvvgemm::user::Tile& tile = rvvgemm_user_tile;
    const rvvgemm::Kernel* const kernel = rvvgemm::user_kernel();
    switch (asked.verb) {
      case Verb::describe:
        return kernel == nullptr ? Answer()
                                 : Answer{{1.0 * kernel->dtype, 1.0 * static_cast<int>(tile.form),
                                           1.0 * tile.rows, 1.0 * tile.lmul}};
      case Verb::check:
        return {.outcome = check_contract(machine_)};
      case Verb::start:
        start(asked.numbers.at(0), asked.effort.seconds);
        return {};
      case Verb::estimate:
        return {{source_->estimate_ns(asked.problems.at(0))}};
      case Verb::open:
        source_->open({asked.problems, asked.numbers.at(0)}, asked.effort.seconds);
        return {};
      case Verb::sample:
        return {source_->sample(asked.problems.at(0), asked.configs)};
      case Verb::sampled_n:
        return {{static_cast<double>(source_->sampled_n(asked.problems.at(0)))}};
      case Verb::measure:
        return of_measurements(asked.problems,
                               source_->measure(asked.problems.at(0), asked.configs, asked.effort));
      case Verb::measure_each: {
        std::vector<Contender> contenders(asked.configs.size());
        std::ranges::transform(asked.problems, asked.configs, contenders.begin(),
                               [](const Problem& problem, const Config& config) {
                                 return Contender{problem, config};
                               });
        return of_measurements(asked.problems, source_->measure_each(contenders, asked.effort));
      }
      case Verb::verify:
        return {.check = Check{"", asked.problems.at(0), asked.configs.at(0), "",
                               source_->verify(asked.problems.at(0), asked.configs.at(0))}};
      case Verb::roofs:
        return {.roofs = source_->roofs({&kernel->dtype, 1}, asked.numbers, asked.effort.seconds)};
      case Verb::pack:
        return {{source_->pack_ns(asked.problems.at(0), asked.configs.at(0))}};
      default:
        return {.warnings = source_->conditions().warnings(machine_.board)};
    }
  }

 private:
  // The limit leaves room for a scalar tile on a board, and for the reference before a verified
  // call.
  void start(int threads, double verify_seconds) {
    constexpr double kLeastMacsASecond = 2e7;
    source_.emplace(machine_, threads, verify_seconds);
    source_->guard.about_to_run = [verify_seconds](const Problem& problem, const Config&) {
      alarm(static_cast<unsigned>(
          std::min(1e6, 10 + 5 * verify_seconds + problem.macs() / kLeastMacsASecond)));
    };
  }

  Machine machine_ = this_machine();
  std::optional<ClockSource> source_;
};

void serve() {
  FILE* const requests = fdopen(kRunnerDescriptor, "r");
  Server server;
  char* line = nullptr;
  for (std::size_t room = 0; getline(&line, &room, requests) > 0;) {
    Answer answer;
    try {
      const Json json = parse_json(line, "a request");
      answer = server.answer(read_as<Request>(Field(json, "a request")));
    } catch (const std::exception& error) {
      answer.error = error.what();
    }
    alarm(0);
    static_cast<void>(std::fflush(stdout));  // what the tile has printed
    dprintf(kRunnerDescriptor, "%s\n", json_text(json_of(answer), -1).c_str());
  }
}

}  // namespace
}  // namespace rvvtune

int main() {  // NOLINT(bugprone-exception-escape): the tool reports the signal.
  rvvtune::serve();
}
