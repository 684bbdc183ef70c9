#include "report/escapes.h"

#include <gtest/gtest.h>

namespace rvvtune::test {
namespace {

TEST(Escapes, ACsvCellIsNeverAFormulaOrTwoCells) {
  EXPECT_EQ(csv_text("gate_up"), "gate_up");
  EXPECT_EQ(csv_text("a,\"b\"\nc"), "\"a,\"\"b\"\"\nc\"");
  EXPECT_EQ(csv_text("a\x1b[2J\a"), "a?[2J?");
  EXPECT_EQ(csv_text("a;=1"), "\"a;=1\"");
  for (const std::string formula : {"=1+1", "+1", "-1", "@SUM(A1)", " =1"}) {
    EXPECT_EQ(csv_text(formula), "'" + formula);
  }
}

TEST(Escapes, MarkdownKeepsPlainNamesAndDisarmsTheRest) {
  EXPECT_EQ(markdown_text("gate_up of qwen2.5-1.5b: -3%"), "gate_up of qwen2.5-1.5b: -3%");
  EXPECT_EQ(markdown_text("_a_ *b* `c` \\|"), R"(\_a\_ \*b\* \`c\` \\\|)");
  EXPECT_EQ(markdown_text("#1 http://x www.y &lt;"),
            "#&#8203;1 http:&#8203;//x www&#8203;.y &amp;lt;");
}

TEST(Escapes, HtmlKeepsOtherScripts) {
  EXPECT_EQ(html_text("<a b='c'>\"通义\"&\x1b"), "&lt;a b=&#39;c&#39;&gt;&quot;通义&quot;&amp;?");
}

}  // namespace
}  // namespace rvvtune::test
