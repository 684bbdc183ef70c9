// A child process that answers requests on a socket.
#pragma once

#include <cstdio>
#include <optional>

#include "machine/subprocess.h"

namespace rvvtune {

class Conversation {
 public:
  static constexpr int kSocket = -1;

  // `descriptors` are as for start_process, with kSocket for the child's end. Throws
  // std::system_error if it cannot start.
  Conversation(const std::vector<std::string>& command, std::vector<int> descriptors);
  Conversation(const Conversation&) = delete;
  Conversation& operator=(const Conversation&) = delete;
  ~Conversation();

  // False or nothing if the child has gone. A line comes without its end.
  bool send(std::string_view bytes);
  std::optional<std::string> receive_line();
  bool receive(void* bytes, std::size_t count);

  // A child that is paused takes no time from this process, even if its threads would spin.
  void pause() const;
  void resume() const;

  // Of a child that has gone, as in Finished.
  int status();

 private:
  std::FILE* socket_ = nullptr;
  pid_t child_ = 0;
};

}  // namespace rvvtune
