#include "userkernel/runner_process.h"

#include <unistd.h>

#include <csignal>

#include "input/record.h"
#include "userkernel/kit.h"

namespace rvvtune {

RunnerProcess::RunnerProcess(const std::vector<std::string>& command) try
    : runner_(command, {STDIN_FILENO, STDERR_FILENO, STDERR_FILENO, Conversation::kSocket}) {
} catch (const std::system_error& error) {
  throw_for_errno(error.code().value(),
                  fmt::format("{}; set $TMPDIR to a folder that allows programs", error.what()));
}

// A tile can also end its process by exit() or a failed assert, but only while it runs.
void RunnerProcess::explain_death(Verb during) {
  const int status = runner_.status();
  if (status == kSignalled + SIGALRM) {
    throw KernelFault(KernelStatus::endless, "a call did not end in time, and was stopped");
  }
  const bool runs_tile = during != Verb::describe && during != Verb::start &&
                         during != Verb::open && during != Verb::roofs && during != Verb::warnings;
  if (is_crash(status) || (runs_tile && (status <= kSignalled || status == kSignalled + SIGABRT))) {
    throw KernelFault(KernelStatus::crashed,
                      "it ended the process with " + describe_status(status));
  }
  throw_failure_of("the process that runs the tile", {status, "", ""});
}

Answer RunnerProcess::ask(Request request) {
  request.effort.seconds = std::clamp(request.effort.seconds, 0.0, 1e9);  // JSON has no infinity
  const std::optional<std::string> reply =
      runner_.send(json_text(json_of(request), -1) + '\n') ? runner_.receive_line() : std::nullopt;
  if (!reply) {
    explain_death(request.verb);
  }
  const Json json = parse_json(*reply, "the runner");
  auto answer = read_as<Answer>(Field(json, "the runner"));
  if (!answer.error.empty()) {
    throw std::runtime_error("the runner failed: " + answer.error);
  }
  return answer;
}

Verdict RunnerProcess::verify(const Problem& problem, const Config& config) {
  Verdict verdict = ask({Verb::verify, {problem}, {config}}).check.value().verdict;
  if (!verdict.passed() && config.method == RVVGEMM_METHOD_USER) {
    throw KernelFault(KernelStatus::wrong,
                      fmt::format("{}, on {} with {}", verdict.comparison.first_failure,
                                  describe(verdict.checked), describe(config)));
  }
  return verdict;
}

}  // namespace rvvtune
