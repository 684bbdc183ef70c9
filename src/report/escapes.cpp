#include "report/escapes.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cctype>

namespace rvvtune {
namespace {

bool is_one_of(char letter, std::string_view letters) {
  return letters.find(letter) != std::string_view::npos;
}

bool is_printable_ascii(char letter) { return letter >= ' ' && letter <= '~'; }

std::string html_letter(char letter) {
  constexpr std::array kEntities{"&amp;", "&lt;", "&gt;", "&quot;", "&#39;"};
  const std::size_t place = std::string_view(R"(&<>"')").find(letter);
  return place < kEntities.size() ? kEntities.at(place) : std::string(1, letter);
}

}  // namespace

std::string printable(std::string_view text) {
  std::string safe(text);
  std::ranges::replace_if(
      safe, [](unsigned char letter) { return letter < ' ' || letter == 0x7f; }, '?');
  return safe;
}

std::string c_comment_text(std::string_view text) {
  std::string safe(text);
  std::ranges::replace_if(
      safe, [](char letter) { return !is_printable_ascii(letter) || is_one_of(letter, "*\\?"); },
      '_');
  return safe;
}

std::string c_string_literal(std::string_view text) {
  std::string literal = "\"";
  for (const char letter : text) {
    const bool plain = is_printable_ascii(letter) && !is_one_of(letter, "\"\\?");
    literal += plain ? std::string(1, letter)
                     : fmt::format("\\{:03o}", static_cast<unsigned char>(letter));
  }
  return literal + '"';
}

std::string one_word(std::string_view text) {
  std::string word = text.empty() ? "%00" : "";
  for (const char letter : text) {
    if (is_printable_ascii(letter) && !is_one_of(letter, "+%#")) {
      word += letter == ' ' ? '+' : letter;
    } else {
      word += fmt::format("%{:02X}", static_cast<unsigned char>(letter));
    }
  }
  return word;
}

std::string csv_text(std::string_view text) {
  const std::size_t first = text.find_first_not_of(' ');
  std::string cell = first < text.size() && is_one_of(text[first], "=+-@\t\r\n") ? "'" : "";
  for (const char letter : text) {
    cell += is_one_of(letter, "\t\r\n") ? std::string(1, letter) : printable({&letter, 1});
    cell += letter == '"' ? "\"" : "";
  }
  // A spreadsheet may also split at a semicolon or a tab.
  return cell.find_first_of("\",;\t\r\n") == std::string::npos ? cell : '"' + cell + '"';
}

std::string markdown_text(std::string_view text) {
  const std::string line = printable(text);
  const auto in_word = [&line](std::size_t at) {
    return at < line.size() && std::isalnum(static_cast<unsigned char>(line[at])) != 0;
  };
  std::string safe;
  for (std::size_t at = 0; at < line.size(); ++at) {
    const char letter = line[at];
    if (is_one_of(letter, "\\`*[]|~$!") ||
        (letter == '_' && !(in_word(at - 1) && in_word(at + 1)))) {
      safe += '\\';
    }
    safe += is_one_of(letter, "&<>") ? html_letter(letter) : std::string(1, letter);
    // GitHub finds mentions, issue numbers, addresses and emoji after it has undone all escapes.
    const bool starts_link = is_one_of(letter, "@#:") || safe.ends_with("www");
    if (starts_link && at + 1 < line.size() && line[at + 1] != ' ') {
      safe += "&#8203;";
    }
  }
  return safe;
}

std::string html_text(std::string_view text) {
  std::string safe;
  for (const char letter : printable(text)) {
    safe += html_letter(letter);
  }
  return safe;
}

}  // namespace rvvtune
