#include "machine/conversation.h"

#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <system_error>
#include <utility>

namespace rvvtune {

Conversation::Conversation(const std::vector<std::string>& command, std::vector<int> descriptors) {
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) {
    throw std::system_error(errno, std::generic_category(), "socketpair");
  }
  socket_ = fdopen(ends[0], "r");
  std::ranges::replace(descriptors, kSocket, ends[1]);
  const int error = start_process(command, descriptors, child_);
  close(ends[1]);
  if (error != 0) {
    static_cast<void>(std::fclose(socket_));
    throw std::system_error(error, std::generic_category(), "cannot start " + command.front());
  }
}

Conversation::~Conversation() {
  static_cast<void>(std::fclose(socket_));
  if (child_ != 0) {
    kill(-child_, SIGKILL);
    wait_for(child_);
  }
}

bool Conversation::send(std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t count = ::send(fileno(socket_), bytes.data(), bytes.size(), MSG_NOSIGNAL);
    if (count < 0) {
      return false;
    }
    bytes.remove_prefix(static_cast<std::size_t>(count));
  }
  return true;
}

std::optional<std::string> Conversation::receive_line() {
  std::string line;
  for (int letter = std::fgetc(socket_); letter != '\n'; letter = std::fgetc(socket_)) {
    if (letter == EOF) {
      return std::nullopt;
    }
    line += static_cast<char>(letter);
  }
  return line;
}

bool Conversation::receive(void* bytes, std::size_t count) {
  return std::fread(bytes, 1, count, socket_) == count;
}

void Conversation::pause() const {
  siginfo_t stopped{};
  kill(-child_, SIGSTOP);
  waitid(P_PID, static_cast<id_t>(child_), &stopped, WSTOPPED | WEXITED | WNOWAIT);
}

void Conversation::resume() const { kill(-child_, SIGCONT); }

int Conversation::status() { return wait_for(std::exchange(child_, 0)); }

}  // namespace rvvtune
