// Columns for a terminal, a pull request or a page.
#pragma once

#include <string>
#include <vector>

#include "report/escapes.h"

namespace rvvtune {

// The columns of the terminal that text goes to. With 0, as at first, lines may have any length.
void set_text_width(std::size_t columns);

// Breaks each line of `text` between words, so that it fits.
std::string wrapped(std::string_view text);

// Cells are plain text. A column with nothing in it is left out.
class TextTable {
 public:
  // A heading that starts with '>' has its column aligned to the right. Text that is too wide is
  // cut into several tables, which all begin with the first `keys` columns.
  explicit TextTable(std::vector<std::string> headings = {}, std::size_t keys = 1);

  void add(std::vector<std::string> row);
  [[nodiscard]] std::string text() const;
  [[nodiscard]] std::string markdown() const;
  [[nodiscard]] std::string html() const;

  [[nodiscard]] bool empty() const { return columns().empty(); }

  // Whether a column that is shown has this heading, or whether any cell holds this text.
  [[nodiscard]] bool has_heading(std::string_view heading) const;
  [[nodiscard]] bool mentions(std::string_view text) const;

 private:
  struct Column {
    std::size_t index;
    std::size_t width;
    bool right;
  };

  [[nodiscard]] std::vector<Column> columns() const;
  [[nodiscard]] std::string text_of(const std::vector<Column>& shown) const;

  std::size_t keys_;
  std::vector<bool> right_;
  std::vector<std::vector<std::string>> rows_;
};

// With three digits and a unit that suits them.
std::string duration_text(double ns);
std::string range_text(const std::vector<std::int64_t>& range_ns);  // empty for no range
std::string bytes_text(double bytes);
std::string signed_percent(double share);

}  // namespace rvvtune
