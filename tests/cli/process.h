// Runs rvvgemm-tune as a user does.
#pragma once

#include <fcntl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <chrono>
#include <csignal>
#include <thread>

#include "input/json.h"
#include "support/files.h"

namespace rvvtune::test {

struct Ended {
  int status;  // 128 + the signal, if one ended it
  std::string out;
  std::string err;
  double peak_bytes;

  [[nodiscard]] Json json() const { return parse_json(out, "stdout, with stderr " + err); }
};

// Each test has its own working folder.
class Cli : public testing::Test {
 protected:
  // `line` is split at its spaces. Words with "=" before the first without are the environment.
  pid_t start(const std::string& line) {
    std::vector<std::string> words{"env", "-C", folder.path()};
    std::istringstream stream(line);
    bool named = false;
    for (std::string word; stream >> word; words.push_back(word)) {
      if (!named && word.find('=') == std::string::npos) {
        words.emplace_back(RVVGEMM_PROGRAM);
        named = true;
      }
    }
    return spawn(words);
  }

  // A line of sh, in which $T is the program.
  Ended shell(const std::string& line) {
    return wait_for(
        spawn({"env", "-C", folder.path(), std::string("T=") + RVVGEMM_PROGRAM, "sh", "-c", line}));
  }

  pid_t spawn(std::vector<std::string> words) {
    std::vector<char*> argv(words.size() + 1);
    std::ranges::transform(words, argv.begin(), [](std::string& word) { return word.data(); });
    const std::string out = folder.write("stdout", "");
    const std::string err = folder.write("stderr", "");
    const pid_t child = fork();
    if (child == 0) {
      dup2(open(out.c_str(), O_WRONLY), STDOUT_FILENO);
      dup2(open(err.c_str(), O_WRONLY), STDERR_FILENO);
      execvp(argv[0], argv.data());
      _exit(127);
    }
    return child;
  }

  Ended wait_for(pid_t child) {
    int status = 0;
    rusage usage{};
    wait4(child, &status, 0, &usage);
    return {WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status), text_of("stdout"),
            text_of("stderr"), static_cast<double>(usage.ru_maxrss) * 1024};
  }

  Ended run(const std::string& line) { return wait_for(start(line)); }

  // Of a command that must succeed.
  Json json_of(const std::string& line) {
    const Ended ended = run(line + " --json");
    EXPECT_EQ(ended.status, 0) << line << '\n' << ended.err;
    return ended.json();
  }

  [[nodiscard]] std::string text_of(const std::string& name) const {
    return std::filesystem::exists(folder / name) ? read_file(folder / name, kMostReportBytes) : "";
  }

  // Gives up after a minute, and the test then fails on what it finds.
  void wait_for_lines(const std::string& name, std::ptrdiff_t lines) const {
    for (int tries = 0; tries < 6000 && std::ranges::count(text_of(name), '\n') < lines; ++tries) {
      std::this_thread::sleep_for(std::chrono::milliseconds(10));
    }
  }

  TempFolder folder;
};

}  // namespace rvvtune::test
