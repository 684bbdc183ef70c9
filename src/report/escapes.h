// Text from users' files, made safe for each language that we write it in.
#pragma once

#include <string>
#include <string_view>

namespace rvvtune {

// With '?' for each control character, so that it cannot steer a terminal or end a line.
std::string printable(std::string_view text);

// Nothing that could end a C comment, open another, continue the line or make a trigraph.
std::string c_comment_text(std::string_view text);
std::string c_string_literal(std::string_view text);

// For a tuning file: as in a URL's query, with '+' for a space and %XX for most other signs.
std::string one_word(std::string_view text);

// Quoted as RFC 4180 has it. A cell that a spreadsheet would take for a formula starts with '.
std::string csv_text(std::string_view text);

// For a line or a table cell of GitHub's Markdown: no markup, link or mention.
std::string markdown_text(std::string_view text);

// For an element's content or an attribute, in HTML or SVG.
std::string html_text(std::string_view text);

}  // namespace rvvtune
