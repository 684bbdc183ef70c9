#include "report/document.h"

#include <utility>

#include "input/lists.h"

namespace rvvtune {

void Document::add(std::string sentence) {
  if (!sentence.empty()) {
    blocks_.back().sentences.push_back(std::move(sentence));
  }
}

void Document::add(TextTable table) {
  if (!table.empty()) {
    blocks_.back().table = std::move(table);
    end_paragraph();
  }
}

void Document::add(const std::vector<std::string>& sentences, const std::string& prefix) {
  for (const std::string& sentence : sentences) {
    add(prefix + sentence);
  }
}

std::vector<std::string> Document::blocks_as(std::string (TextTable::*of_table)() const,
                                             std::string (*of_sentences)(const Sentences&)) const {
  std::vector<std::string> parts;
  std::ptrdiff_t after_tables = 0;
  for (const auto& [sentences, table] : blocks_) {
    if (!sentences.empty()) {
      parts.push_back(of_sentences(sentences));
    }
    if (!table.empty()) {
      parts.push_back((table.*of_table)());
      after_tables = std::ssize(parts);
    }
  }
  if (const Sentences terms = legend(); !terms.empty()) {
    parts.insert(parts.begin() + after_tables, of_sentences(terms));
  }
  return parts;
}

std::string Document::text() const {
  const auto lines = [](const Sentences& all) {
    return wrapped(joined(mapped(all, printable), "\n"));
  };
  return joined(blocks_as(&TextTable::text, lines), "\n");
}

std::string Document::markdown() const {
  const auto list = [](const Sentences& all) {
    return (all.size() > 1 ? "- " : "") + joined(mapped(all, markdown_text), "\n- ") + '\n';
  };
  return joined(blocks_as(&TextTable::markdown, list), "\n");
}

std::string Document::html() const {
  const auto paragraph = [](const Sentences& all) {
    return "<p>" + joined(mapped(all, html_text), "<br>\n") + "</p>\n";
  };
  return joined(blocks_as(&TextTable::html, paragraph), "");
}

}  // namespace rvvtune
