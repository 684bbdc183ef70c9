#include "tuner/journal.h"

#include "support/files.h"

namespace rvvtune::test {
namespace {

TunedRun run_of(int cores, const char* build, std::int64_t n) {
  TunedRun run;
  run.machine.cores = cores;
  run.build.id = build;
  run.jobs = {{"", "", {.n = n}}};
  return run;
}

const TunedRun kRun = run_of(8, "abc", 64);

std::string journal_of_three_trials(const std::string& path) {
  Journal journal(path, kRun, false);
  for (const int second : {1, 2, 3}) {
    journal.add_trial(second, 0, {0, {Config{.kb = 8 * second}, TrialStatus::timed, 5, 2, ""}});
  }
  return read_file(path, kMostReportBytes);
}

TEST(Journal, CutAtAnyByteItLosesOnlyTheTornLine) {
  TempFolder folder;
  const std::string text = journal_of_three_trials(folder / "whole");
  for (std::size_t size = 0; size <= text.size(); size += size + 9 < text.size() ? 7 : 1) {
    const std::string cut = text.substr(0, size);
    const auto trials =
        static_cast<std::size_t>(std::max<std::ptrdiff_t>(0, std::ranges::count(cut, '\n') - 1));
    const std::string path = folder.write("cut", cut);
    Journal(path, kRun, true).add_trial(9, 0, {});
    const Journal again(path, kRun, true);
    ASSERT_EQ(again.resumed_trials(), trials + 1) << size;
    ASSERT_EQ(again.seconds_spent(), 9);
  }
}

TEST(Journal, AnotherMachineBuildOrProblemIsRefusedByName) {
  const TempFolder folder;
  const std::string text = journal_of_three_trials(folder / "j");
  const auto resuming = [&](const TunedRun& other) {
    return [&folder, other] { const Journal journal(folder / "j", other, true); };
  };
  EXPECT_TRUE(refuses(resuming(run_of(2, "abc", 64)), "machine.cores was 8 and is now 2"));
  EXPECT_TRUE(refuses(resuming(run_of(8, "def", 64)), "build.id was \"abc\""));
  EXPECT_TRUE(refuses(resuming(run_of(8, "abc", 2)), "problems.0.n was 64"));
  EXPECT_EQ(read_file(folder / "j", kMostReportBytes), text);
}

TEST(Journal, EachReleasedOneOpensWhole) {
  for (const auto& [release, trials] : {std::pair("1", 8U), {"2", 8U}}) {
    TempFolder folder;
    const std::string text =
        read_file(kFixtures / "released" / release / "journal.jsonl", kMostReportBytes);
    const Json run = Json::parse(text.substr(0, text.find('\n'))).at("run");
    const Journal journal(folder.write("j", text), read_as<TunedRun>(Field(run, "run")), true);
    EXPECT_EQ(journal.resumed_trials(), trials) << release;
    EXPECT_EQ(journal.results_of(0).value_or(Journal::Finished()).results.size(), 2U) << release;
  }
}

// Release 2 gave the shards of this run that identifier.
TEST(RunId, IsThatOfEarlierReleases) {
  const std::string text = read_file(kFixtures / "released/2/journal.jsonl", kMostReportBytes);
  const Json first = Json::parse(text.substr(0, text.find('\n')));
  const auto run = read_as<TunedRun>(Field(first, "journal")["run"]);
  EXPECT_EQ(run_id(run.jobs, run.search), "9b5316070642dc12");
}

TEST(Journal, AnUnfinishedOneIsNeverOverwritten) {
  const TempFolder folder;
  const std::string text = journal_of_three_trials(folder / "j");
  const Journal fresh(folder / "j", kRun, false);
  EXPECT_EQ(read_file(folder / "j.1", kMostReportBytes), text);
  EXPECT_TRUE(
      refuses([&] { const Journal second(folder / "j", kRun, true); }, "another run is writing"));
}

}  // namespace
}  // namespace rvvtune::test
