#include "report/document.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <utility>

#include "report/legend.h"

namespace rvvtune {

void Document::add(std::string sentence) {
  if (sentence.empty()) {
    return;
  }
  if (!std::exchange(continues_, true)) {
    blocks_.emplace_back();
  }
  std::get<Sentences>(blocks_.back()).push_back(std::move(sentence));
}

void Document::add(TextTable table) {
  if (!table.empty()) {
    blocks_.emplace_back(std::move(table));
    end_paragraph();
  }
}

void Document::add(const std::vector<std::string>& sentences) {
  for (const std::string& sentence : sentences) {
    add(sentence);
  }
}

std::vector<Document::Block> Document::with_legend() const {
  std::vector<const TextTable*> tables;
  std::ptrdiff_t after_last = 0;
  for (const Block& block : blocks_) {
    if (const auto* const table = std::get_if<TextTable>(&block)) {
      tables.push_back(table);
      after_last = &block - blocks_.data() + 1;
    }
  }
  std::vector<Block> all = blocks_;
  if (const Sentences legend = legend_of(tables); !legend.empty()) {
    all.emplace(all.begin() + after_last, legend);
  }
  return all;
}

std::string Document::text() const {
  std::vector<std::string> parts;
  for (const Block& block : with_legend()) {
    std::string& part = parts.emplace_back();
    if (const auto* const table = std::get_if<TextTable>(&block)) {
      part = table->text();
    } else {
      for (const std::string& sentence : std::get<Sentences>(block)) {
        part += wrapped(printable(sentence));
      }
    }
  }
  return fmt::to_string(fmt::join(parts, "\n"));
}

std::string Document::markdown() const {
  std::vector<std::string> parts;
  for (const Block& block : with_legend()) {
    std::string& part = parts.emplace_back();
    if (const auto* const table = std::get_if<TextTable>(&block)) {
      part = table->markdown();
    } else {
      const auto& sentences = std::get<Sentences>(block);
      for (const std::string& sentence : sentences) {
        part += fmt::format("{}{}\n", sentences.size() > 1 ? "- " : "", markdown_text(sentence));
      }
    }
  }
  return fmt::to_string(fmt::join(parts, "\n"));
}

std::string Document::html() const {
  std::string html;
  for (const Block& block : with_legend()) {
    if (const auto* const table = std::get_if<TextTable>(&block)) {
      html += table->html();
    } else {
      Sentences lines = std::get<Sentences>(block);
      std::ranges::transform(lines, lines.begin(), html_text);
      html += fmt::format("<p>{}</p>\n", fmt::join(lines, "<br>\n"));
    }
  }
  return html;
}

}  // namespace rvvtune
