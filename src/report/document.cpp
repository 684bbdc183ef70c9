#include "report/document.h"

#include <utility>

#include "input/lists.h"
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

std::vector<std::string> Document::blocks_as(std::string (TextTable::*of_table)() const,
                                             std::string (*of_sentences)(const Sentences&)) const {
  return mapped(with_legend(), [&](const Block& block) {
    const auto* const table = std::get_if<TextTable>(&block);
    return table != nullptr ? (table->*of_table)() : of_sentences(std::get<Sentences>(block));
  });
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
