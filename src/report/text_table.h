// Columns for a terminal.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace rvvtune {

class TextTable {
 public:
  // A heading that starts with '>' has its column aligned to the right.
  explicit TextTable(std::vector<std::string> headings);

  void add(std::vector<std::string> row);
  [[nodiscard]] std::string text() const;

 private:
  std::vector<bool> right_;
  std::vector<std::vector<std::string>> rows_;
};

// With '?' for each control character, so that a name from a file cannot steer the terminal.
std::string printable(std::string_view text);

// With three digits and a unit that suits them.
std::string duration_text(double ns);
std::string bytes_text(double bytes);

}  // namespace rvvtune
