#include "userkernel/runner_process.h"

#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstring>

#include "simulate/subprocess.h"
#include "userkernel/kit.h"

namespace rvvtune {

RunnerProcess::RunnerProcess(const std::vector<std::string>& command) {
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) {
    throw std::system_error(errno, std::generic_category(), "socketpair");
  }
  socket_ = fdopen(ends[0], "r");
  const int error =
      start_process(command, {STDIN_FILENO, STDERR_FILENO, STDERR_FILENO, ends[1]}, child_);
  close(ends[1]);
  if (error != 0) {
    static_cast<void>(std::fclose(socket_));
    throw InputError("{} cannot be run: {}; set $TMPDIR to a folder that allows programs",
                     command.front(), std::strerror(error));
  }
}

RunnerProcess::~RunnerProcess() {
  static_cast<void>(std::fclose(socket_));
  if (child_ != 0) {
    kill(child_, SIGKILL);
    waitpid(child_, nullptr, 0);
  }
}

// A tile can also end its process by exit() or a failed assert, but only while it runs.
void RunnerProcess::explain_death(Verb during) {
  const int status = wait_for(std::exchange(child_, 0));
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

Answer RunnerProcess::ask(const Request& request) {
  const std::string line = json_text(json_of(request), -1) + '\n';
  for (std::size_t sent = 0; sent < line.size();) {
    const ssize_t count =
        send(fileno(socket_), line.data() + sent, line.size() - sent, MSG_NOSIGNAL);
    if (count < 0) {
      explain_death(request.verb);
    }
    sent += static_cast<std::size_t>(count);
  }
  std::string reply;
  while (!reply.ends_with('\n')) {
    const int letter = std::fgetc(socket_);
    if (letter == EOF) {
      explain_death(request.verb);
    }
    reply += static_cast<char>(letter);
  }
  const Json json = parse_json(reply, "the runner");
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
