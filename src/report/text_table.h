// Columns for a terminal, a pull request or a page.
#pragma once

#include <string>
#include <vector>

#include "report/escapes.h"

namespace rvvtune {

// Cells are plain text. A column with nothing in it is left out.
class TextTable {
 public:
  // A heading that starts with '>' has its column aligned to the right.
  explicit TextTable(std::vector<std::string> headings);

  void add(std::vector<std::string> row);
  [[nodiscard]] std::string text() const;
  [[nodiscard]] std::string markdown() const;
  [[nodiscard]] std::string html() const;

 private:
  struct Column {
    std::size_t index;
    std::size_t width;
    bool right;
  };

  [[nodiscard]] std::vector<Column> columns() const;

  std::vector<bool> right_;
  std::vector<std::vector<std::string>> rows_;
};

// With three digits and a unit that suits them.
std::string duration_text(double ns);
std::string range_text(const std::vector<std::int64_t>& range_ns);  // empty for no range
std::string bytes_text(double bytes);

}  // namespace rvvtune
