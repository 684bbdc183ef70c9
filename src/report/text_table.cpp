#include "report/text_table.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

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

std::size_t text_width = 0;

// Takes the words that fit from the start of `text`, or a part of one that does not.
std::string_view take_line(std::string_view& text, std::size_t width) {
  if (text.size() <= width) {
    return std::exchange(text, {});
  }
  std::size_t end = text.rfind(' ', width);
  if (end == std::string_view::npos || end == 0) {
    constexpr unsigned kWithinLetter = 0x80;  // of UTF-8
    for (end = width;
         end > 1 && (static_cast<unsigned char>(text[end]) & 0xc0U) == kWithinLetter;) {
      --end;
    }
  }
  const std::string_view line = text.substr(0, end);
  text.remove_prefix(std::min(text.size(), text.find_first_not_of(' ', end)));
  return line;
}

}  // namespace

void set_text_width(std::size_t columns) {
  constexpr std::size_t kNarrowest = 40;
  text_width = columns == 0 ? 0 : std::max(kNarrowest, columns);
}

std::string wrapped(std::string_view text) {
  std::string lines;
  while (!text.empty()) {
    std::string_view line = text.substr(0, text.find('\n'));
    text.remove_prefix(std::min(text.size(), line.size() + 1));
    do {
      lines += fmt::format("{}\n", take_line(line, text_width == 0 ? line.size() : text_width));
    } while (!line.empty());
  }
  return lines;
}

TextTable::TextTable(std::vector<std::string> headings, std::size_t keys) : keys_(keys) {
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

bool TextTable::has_heading(std::string_view heading) const {
  return std::ranges::any_of(
      columns(), [&](const Column& column) { return rows_[0][column.index] == heading; });
}

bool TextTable::mentions(std::string_view text) const {
  return std::ranges::any_of(rows_, [text](const auto& row) {
    return std::ranges::any_of(
        row, [text](const std::string& cell) { return cell.find(text) != std::string::npos; });
  });
}

// A cell that is wider than its column goes on in the lines below.
std::string TextTable::text_of(const std::vector<Column>& shown) const {
  std::string text;
  for (const auto& row : rows_) {
    std::vector<std::string_view> left(row.begin(), row.end());
    for (bool more = true; std::exchange(more, false);) {
      std::string line;
      for (const auto& [index, width, right] : shown) {
        const std::string_view part = take_line(left[index], width);
        line += right ? fmt::format("{:>{}}  ", part, width) : fmt::format("{:<{}}  ", part, width);
        more = more || !left[index].empty();
      }
      text += line.substr(0, line.find_last_not_of(' ') + 1) + '\n';
    }
  }
  return text;
}

std::string TextTable::text() const {
  constexpr std::size_t kGap = 2;
  const std::size_t room = text_width == 0 ? SIZE_MAX : text_width + kGap;
  std::vector<Column> shown;
  std::size_t used = 0;
  std::pair<std::size_t, std::size_t> keys;  // their number, and their width
  std::string text;
  for (Column column : columns()) {
    if (column.index < keys_ && keys.first == shown.size() &&
        used + column.width + kGap <= room / 2) {
      keys = {keys.first + 1, used + column.width + kGap};
    }
    if (used + column.width + kGap > room && shown.size() > keys.first) {
      text += text_of(shown) + '\n';
      shown.resize(keys.first);
      used = keys.second;
    }
    column.width = std::min(column.width, room - used - kGap);
    used += shown.emplace_back(column).width + kGap;
  }
  return text + text_of(shown);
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

// Rounded first, so that no change is "-0.0%".
std::string signed_percent(double share) {
  return fmt::format("{:+.1f}%", std::round(share * 1000) / 10 + 0.0);
}

std::string bytes_text(double bytes) { return with_unit(bytes, {"B", "kB", "MB", "GB"}); }

}  // namespace rvvtune
