// An adapter's messages. They bypass the engine's log, which its benchmarks turn off.
#pragma once

#include <algorithm>
#include <cctype>
#include <iostream>
#include <sstream>

namespace rvvgemm::adapter {

// With '?' for each control character, so that a name from a file cannot steer a terminal.
inline std::string printable(std::string text) {
  std::ranges::replace_if(
      text, [](unsigned char letter) { return std::iscntrl(letter) != 0; }, '?');
  return text;
}

// One line, written at once.
template <class... Part>
void say(const Part&... parts) {
  std::ostringstream line;
  line << "rvvgemm: ";
  (line << ... << parts) << '\n';
  std::cerr << line.str();
}

}  // namespace rvvgemm::adapter
