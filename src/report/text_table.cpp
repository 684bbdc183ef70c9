#include "report/text_table.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

namespace rvvtune {
namespace {

std::string with_unit(double value, const std::array<const char*, 4>& units) {
  std::size_t unit = 0;
  for (; unit + 1 < units.size() && value >= 999.5; ++unit) {
    value /= 1000;
  }
  const int decimals = value < 9.995 ? 2 : (value < 99.95 ? 1 : 0);
  return fmt::format("{:.{}f} {}", value, unit == 0 ? 0 : decimals, units.at(unit));
}

}  // namespace

TextTable::TextTable(std::vector<std::string> headings) {
  for (std::string& heading : headings) {
    right_.push_back(heading.starts_with('>'));
    heading.erase(0, right_.back() ? 1 : 0);
  }
  rows_.push_back(std::move(headings));
}

void TextTable::add(std::vector<std::string> row) {
  row.resize(right_.size());
  std::ranges::transform(row, row.begin(), printable);
  rows_.push_back(std::move(row));
}

// A column with nothing in it is left out.
std::string TextTable::text() const {
  std::vector<std::size_t> widths(right_.size());
  for (std::size_t column = 0; column < widths.size(); ++column) {
    const auto width = [column](const auto& row) { return row[column].size(); };
    if (std::any_of(rows_.begin() + 1, rows_.end(), width)) {
      widths[column] = width(std::ranges::max(rows_, {}, width));
    }
  }
  std::string text;
  for (const auto& row : rows_) {
    for (std::size_t column = 0; column < row.size(); ++column) {
      if (widths[column] != 0) {
        text += right_[column] ? fmt::format("{:>{}}  ", row[column], widths[column])
                               : fmt::format("{:<{}}  ", row[column], widths[column]);
      }
    }
    text.erase(text.find_last_not_of(' ') + 1);
    text += '\n';
  }
  return text;
}

std::string printable(std::string_view text) {
  std::string safe(text);
  std::ranges::replace_if(
      safe, [](unsigned char letter) { return letter < ' ' || letter == 0x7f; }, '?');
  return safe;
}

std::string duration_text(double ns) { return with_unit(ns, {"ns", "us", "ms", "s"}); }

std::string bytes_text(double bytes) { return with_unit(bytes, {"B", "kB", "MB", "GB"}); }

}  // namespace rvvtune
