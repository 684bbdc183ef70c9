#include "input/difference.h"
#include "input/hash.h"
#include "input/json.h"
#include "input/words.h"
#include "support/files.h"

namespace rvvtune::test {
namespace {

TEST(Words, NumbersAreWholeDecimalAndInRange) {
  EXPECT_EQ(parse_integer("--m", "010", 1, 99), 10);
  for (const char* bad : {"0", "100", "1.5", "1e1", "", "7x", "-3", "99999999999999999999"}) {
    EXPECT_TRUE(refuses([bad] { parse_integer("--m", bad, 1, 99); }, "--m: ")) << bad;
  }
  EXPECT_EQ(parse_integers("--m", "64, 1,64", 1, 99), (std::vector<std::int64_t>{1, 64}));
  EXPECT_TRUE(refuses([] { parse_integers("--m", "1,,2", 1, 99); }, "empty item"));
}

// The values are those of libstdc++'s std::hash<std::string>, from which earlier releases took
// theirs.
TEST(StableHash, GivesTheValuesThatAreStored) {
  EXPECT_EQ(stable_hash(""), "553e93901e462a6e");
  EXPECT_EQ(stable_hash("k1"), "0db4ff53452f25e1");
  EXPECT_EQ(stable_hash("8 bytes."), "69634fd7d35b42d4");
  EXPECT_EQ(stable_hash("SpacemiT X60 \xff\x80 at 1.6 GHz"), "01f5ff8e87573cf1");
}

TEST(Words, AWrongChoiceListsTheRightOnes) {
  EXPECT_EQ(choose("shape", "QKV", {"o", "qkv"}), 1U);
  EXPECT_TRUE(refuses([] { choose("shape", "gateup", {"o", "gate_up"}); },
                      "(did you mean gate_up?); choose from o, gate_up"));
}

TEST(JsonInput, FilesAsPeopleSaveThemReadAsCleanOnes) {
  const Json clean =
      parse_json(R"({"a": null, "b": [null, null], "NaN": "Infinity \" [ NaN"})", "");
  EXPECT_EQ(parse_json("\xef\xbb\xbf{\r\n\"a\": NaN,\r\n\"b\": [Infinity, -Infinity], \"NaN\": "
                       "\"Infinity \\\" [ NaN\"}\r\n",
                       ""),
            clean);
  EXPECT_EQ(clean["NaN"], "Infinity \" [ NaN");
}

TEST(JsonInput, FaultsHaveAPlace) {
  EXPECT_TRUE(refuses([] { parse_json("{\n  \"a\": [1,", "f.json"); },
                      "f.json: not JSON in UTF-8: parse error at line 2"));
  EXPECT_TRUE(refuses([] { parse_json("", "f.json"); }, "empty"));
  const Json json = parse_json(R"({"a": [{"b": "7"}], "c": 8.0})", "");
  const Field root(json, "f.json");
  EXPECT_EQ(root["c"].integer(1, 9), 8);
  EXPECT_TRUE(refuses([&] { return root["a"].items()[0]["b"].integer(1, 9); },
                      "f.json: a[0].b: expected a whole number"));
  EXPECT_TRUE(refuses([&] { return root["d"]; }, "the key \"d\" is missing"));
}

TEST(JsonInput, TooDeepOrTooLargeIsRefused) {
  EXPECT_TRUE(parse_json(std::string(64, '[') + std::string(64, ']'), "").is_array());
  EXPECT_TRUE(
      refuses([] { parse_json(std::string(65, '[') + std::string(65, ']'), ""); }, "64 levels"));
  EXPECT_TRUE(refuses([] { read_json("/dev/zero", kMostSettingsBytes); }, "larger than 16 MiB"));
  EXPECT_TRUE(refuses([] { read_json("/", kMostSettingsBytes); }, "Is a directory"));
}

TEST(JsonInput, ADifferenceIsNamed) {
  const Json first = parse_json(R"({"a": {"b": 1}, "c": [1]})", "");
  EXPECT_FALSE(first_difference(first, first));
  const Difference changed = first_difference(first, parse_json(R"({"a": {"b": 2}, "c": [1]})", ""))
                                 .value_or(Difference{});
  EXPECT_EQ(changed.path + changed.first + changed.second, "a.b12");
  EXPECT_EQ(first_difference(first, parse_json(R"({"a": {"b": 1}, "c": [1, 2]})", ""))
                .value_or(Difference{})
                .second,
            "[1,2]");
}

}  // namespace
}  // namespace rvvtune::test
