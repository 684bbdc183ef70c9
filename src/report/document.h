// Sentences and tables, for a terminal, a pull request or a page.
#pragma once

#include "report/text_table.h"

namespace rvvtune {

// All its strings are plain text. The abbreviations of its tables are explained under the last one.
class Document {
 public:
  // An empty sentence or table is left out.
  void add(std::string sentence);
  void add(TextTable table);
  void add(const std::vector<std::string>& sentences, const std::string& prefix = "");

  // The next sentence starts a paragraph of its own.
  void end_paragraph() { blocks_.emplace_back(); }

  [[nodiscard]] std::string text() const;
  [[nodiscard]] std::string markdown() const;
  [[nodiscard]] std::string html() const;

 private:
  using Sentences = std::vector<std::string>;
  // A paragraph, and the table after it. Either may be empty.
  struct Block {
    Sentences sentences;
    TextTable table;
  };

  // A sentence for each abbreviation that the tables use.
  [[nodiscard]] Sentences legend() const;
  [[nodiscard]] std::vector<std::string> blocks_as(
      std::string (TextTable::*of_table)() const,
      std::string (*of_sentences)(const Sentences&)) const;

  std::vector<Block> blocks_ = std::vector<Block>(1);
};

}  // namespace rvvtune
