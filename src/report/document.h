// Sentences and tables, for a terminal, a pull request or a page.
#pragma once

#include <variant>

#include "report/text_table.h"

namespace rvvtune {

// All its strings are plain text. The abbreviations of its tables are explained under the last one.
class Document {
 public:
  // An empty sentence or table is left out.
  void add(std::string sentence);
  void add(TextTable table);
  void add(const std::vector<std::string>& sentences);

  // The next sentence starts a paragraph of its own.
  void end_paragraph() { continues_ = false; }

  [[nodiscard]] std::string text() const;
  [[nodiscard]] std::string markdown() const;
  [[nodiscard]] std::string html() const;

 private:
  using Sentences = std::vector<std::string>;
  using Block = std::variant<Sentences, TextTable>;

  [[nodiscard]] std::vector<Block> with_legend() const;
  [[nodiscard]] std::vector<std::string> blocks_as(
      std::string (TextTable::*of_table)() const,
      std::string (*of_sentences)(const Sentences&)) const;

  std::vector<Block> blocks_;
  bool continues_ = false;  // the last block takes more sentences
};

}  // namespace rvvtune
