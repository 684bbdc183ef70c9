// Every reader takes a damaged file or refuses it with an InputError. Under the sanitizers, this
// also finds what it does wrong on the way. RVVGEMM_FUZZ_ROUNDS makes it longer.
#include <cstdlib>
#include <functional>
#include <random>

#include "compare/gate_output.h"
#include "export/formats.h"
#include "input/embedded.h"
#include "input/words.h"
#include "replay/core.h"
#include "report/merge.h"
#include "report/summary.h"
#include "simulate/constants.h"
#include "support/files.h"
#include "tuner/journal.h"
#include "tuner/space.h"
#include "workload/selection.h"

namespace rvvtune::test {
namespace {

class Fuzz : public testing::Test {
 protected:
  using Reader = std::function<void(const std::string&)>;

  // `damage` gives a changed copy of a sound file.
  static void feed(const std::function<std::string()>& damage, const Reader& read) {
    const char* const given = std::getenv("RVVGEMM_FUZZ_ROUNDS");
    const std::int64_t rounds =
        parse_integer("rounds", given == nullptr ? "150" : given, 1, INT32_MAX);
    std::int64_t taken = 0;
    for (std::int64_t round = 0; round < rounds; ++round) {
      const std::string text = damage();
      try {
        read(text);
        ++taken;
      } catch (const InputError& error) {
        EXPECT_GT(std::string_view(error.what()).size(), 10U);
      } catch (const std::exception& error) {
        FAIL() << error.what() << " from\n" << text;
      }
    }
    EXPECT_GT(taken, 0) << "the damage never got past the first check";
  }

  std::size_t below(std::size_t count) { return random() % count; }

  std::string with_bad_bytes(std::string text) {
    const std::size_t at = below(text.size());
    switch (below(4)) {
      case 0:
        return text.substr(0, at);
      case 1:
        return text.erase(at, below(40));
      case 2:
        return text.insert(at, text.substr(below(text.size()), below(40)));
      default:
        text[at] = static_cast<char>(random());
        return text;
    }
  }

  // Walks down to a random value, and puts another in its place.
  void damage_value(Json& json, bool is_root = true) {
    static const Json kOdd = Json::parse(
        R"([null, true, 0, -1, 1, 3, 0.5, 1e-300, 1e300, 2147483647, 9223372036854775807, "", "sglang", [], [1], {}, {"a": 1}])");
    if (json.is_structured() && !json.empty() && (is_root || below(6) != 0)) {
      // A report's bulk is in its last member.
      const std::size_t child = is_root && below(2) == 0 ? json.size() - 1 : below(json.size());
      damage_value(*std::next(json.begin(), static_cast<std::ptrdiff_t>(child)), false);
    } else {
      json = kOdd[below(kOdd.size())];
    }
  }

  std::string damaged(Json json) {
    if (below(5) == 0) {
      return with_bad_bytes(json.dump());
    }
    for (std::size_t count = 1 + below(2); count > 0; --count) {
      damage_value(json);
    }
    return json.dump();
  }

  std::mt19937 random{1};
  TempFolder folder;
};

TEST_F(Fuzz, Reports) {
  for (const char* name :
       {"1/report.json", "1/measured.json", "2/sweep.json", "2/model.json", "3/deploy.json"}) {
    const Report sound = load_report(kFixtures / "released" / name);
    std::vector<std::function<void(const Report&)>> uses{
        [](const Report& report) { static_cast<void>(summary_of(report).text()); },
        [&](const Report& report) { gate_markdown(compare_reports(sound, report, {})); },
        [&](const Report& report) { summary_of(merge_reports({report, sound})); }};
    for (const ExportFormat& format : kExportFormats) {
      uses.emplace_back([&format](const Report& report) {
        return !report.results.empty() || format.takes_passes ? format.write(report) : "";
      });
    }
    feed([&] { return damaged(Json::parse(report_text(sound))); },
         [&](const std::string& text) {
           const Report report = parse_report(parse_json(text, "fuzz"), "fuzz");
           for (int use = 0; use < 2 && !(report.results.empty() && report.passes.empty()); ++use) {
             uses[below(uses.size())](report);
           }
         });
  }
}

TEST_F(Fuzz, BoardProfiles) {
  feed([&] { return damaged(embedded_json("boards", "k1")); },
       [&](const std::string& text) {
         const Board board = board_named(folder.write("board.json", text));
         const Machine machine = machine_of(board);
         const Problem problem{.m = 9, .n = 64, .k = 64};
         static_cast<void>(
             plan_of(machine.target, problem, named_config("default", machine.target, problem, 2)));
         static_cast<void>(variations_of(board));
         Memory memory(constants_of(board).chip);
         const PathCost path{.instructions = 1};
         const Trace trace{{{&path, 3}},
                           {{1, 0, Access::load}, {2, 0, Access::load}, {3, 0, Access::load}}};
         Core core(memory, memory.clusters.size() - 1);
         core.take(trace);
         core.run_until(HUGE_VAL);
       });
}

TEST_F(Fuzz, ModelConfigs) {
  const std::vector<std::string> names = embedded_names("models");
  feed([&] { return damaged(embedded_json("models", names[below(names.size())])); },
       [&](const std::string& text) {
         select_jobs(load_model(folder.write("config.json", text)).layers, {});
       });
}

TEST_F(Fuzz, SearchSpaces) {
  const Machine machine = machine_of(board_named("k1"));
  feed([&] { return damaged(embedded_json("spaces", "default")); },
       [&](const std::string& text) {
         const Json json = parse_json(text, "fuzz");
         Space space(machine);
         space.change(Field(json, "fuzz"));
         space.require_candidates({.m = 4, .n = 64, .k = 64});
       });
}

TEST_F(Fuzz, Journals) {
  std::istringstream file(read_file(kFixtures / "released/1/journal.jsonl", kMostReportBytes));
  std::vector<std::string> lines;
  for (std::string line; std::getline(file, line);) {
    lines.push_back(line);
  }
  lines.pop_back();  // which says that the run ended
  const Json first = Json::parse(lines.front());
  const auto run = read_as<TunedRun>(Field(first, "journal")["run"]);
  feed(
      [&] {
        std::vector<std::string> changed = lines;
        std::string& line = changed[below(changed.size())];
        line = damaged(Json::parse(line));
        return fmt::format("{}\n", fmt::join(changed, "\n"));
      },
      [&](const std::string& text) {
        const Journal journal(folder.write("journal", text), run, true);
      });
}

TEST_F(Fuzz, Cpuinfo) {
  const std::string sound =
      "processor\t: 0\nhart\t\t: 0\nmodel name\t: Spacemit(R) X60\nisa\t\t: "
      "rv64imafdcv_zicbop_zvfh\n"
      "uarch\t\t: spacemit,x60\nmvendorid\t: 0x710\nmarchid\t\t: "
      "0x8000000058000001\n\nprocessor\t: 1\n";
  feed([&] { return with_bad_bytes(sound); },
       [](const std::string& text) { cpuinfo_json(text, "fuzz"); });
}

}  // namespace
}  // namespace rvvtune::test
