#include "report/text_table.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <random>
#include <sstream>

namespace rvvtune::test {
namespace {

class NarrowText : public testing::Test {
 protected:
  void TearDown() override { set_text_width(0); }

  // Up to three words of x's, some of them longer than a line.
  std::string random_cell() {
    std::string cell;
    for (auto words = random() % 4; words > 0; --words) {
      cell +=
          std::string(1 + random() % (random() % 4 == 0 ? 90 : 9), 'x') + (words > 1 ? " " : "");
    }
    return cell;
  }

  std::mt19937 random{1};
};

TEST_F(NarrowText, ATableFitsAndLosesNoLetter) {
  for (int round = 0; round < 300; ++round) {
    const std::size_t width = 40 + random() % 60;
    set_text_width(width);
    TextTable table({"key", "a", ">b", "c"});
    std::ptrdiff_t letters = 0;
    for (int row = 0; row < 3; ++row) {
      const std::vector<std::string> cells{"k", random_cell(), random_cell(), random_cell()};
      for (const std::string& cell : cells) {
        letters += std::ranges::count(cell, 'x');
      }
      table.add(cells);
    }
    const std::string text = table.text();
    ASSERT_EQ(std::ranges::count(text, 'x'), letters) << text;
    std::istringstream lines(text);
    for (std::string line; std::getline(lines, line);) {
      ASSERT_LE(line.size(), width) << text;
    }
  }
}

TEST_F(NarrowText, KeepsEmptyLinesAndCutsNoLetterInTwo) {
  set_text_width(40);
  const std::string start(39, 'x');
  EXPECT_EQ(wrapped("one\n\n" + start + "\u00e9 two"), "one\n\n" + start + "\n\u00e9 two\n");
}

}  // namespace
}  // namespace rvvtune::test
