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

std::vector<TextTable::Column> TextTable::columns() const {
  std::vector<Column> filled;
  for (std::size_t index = 0; index < right_.size(); ++index) {
    const auto width = [index](const auto& row) { return row[index].size(); };
    if (std::any_of(rows_.begin() + 1, rows_.end(), width)) {
      filled.push_back({index, width(*std::ranges::max_element(rows_, {}, width)), right_[index]});
    }
  }
  return filled;
}

std::string TextTable::text() const {
  const std::vector<Column> shown = columns();
  std::string text;
  for (const auto& row : rows_) {
    for (const auto& [index, width, right] : shown) {
      text += right ? fmt::format("{:>{}}  ", row[index], width)
                    : fmt::format("{:<{}}  ", row[index], width);
    }
    text.erase(text.find_last_not_of(' ') + 1);
    text += '\n';
  }
  return text;
}

std::string TextTable::markdown() const {
  const std::vector<Column> shown = columns();
  std::string text;
  for (const auto& row : rows_) {
    std::string rule;
    for (const Column& column : shown) {
      text += fmt::format("| {} ", markdown_text(row[column.index]));
      rule += column.right ? "|--:" : "|---";
    }
    text += &row == rows_.data() ? fmt::format("|\n{}|\n", rule) : "|\n";
  }
  return text;
}

std::string TextTable::html() const {
  const std::vector<Column> shown = columns();
  std::string text = "<table>\n";
  for (const auto& row : rows_) {
    text += "<tr>";
    for (const Column& column : shown) {
      text += fmt::format("<{0}{1}>{2}</{0}>", &row == rows_.data() ? "th" : "td",
                          column.right ? R"( class="right")" : "", html_text(row[column.index]));
    }
    text += "</tr>\n";
  }
  return text + "</table>\n";
}

std::string duration_text(double ns) { return with_unit(ns, {"ns", "us", "ms", "s"}); }

std::string range_text(const std::vector<std::int64_t>& range_ns) {
  return range_ns.empty() ? ""
                          : fmt::format("{} to {}", duration_text(static_cast<double>(range_ns[0])),
                                        duration_text(static_cast<double>(range_ns[1])));
}

std::string bytes_text(double bytes) { return with_unit(bytes, {"B", "kB", "MB", "GB"}); }

}  // namespace rvvtune
