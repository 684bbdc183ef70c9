#include "machine/identity.h"

#include "input/embedded.h"
#include "machine/cgroup.h"
#include "machine/conditions.h"
#include "machine/memory.h"
#include "machine/sysfs.h"
#include "measure/config.h"
#include "support/files.h"

namespace rvvtune::test {
namespace {

std::string facts_of(const std::string& text) {
  const Json info = cpuinfo_json(text, "text");
  return fmt::format("{}|{}|{:d}|{:d}", info["core"].get<std::string>(),
                     info["rvv"].get<std::string>(), info["zvfh"].get<bool>(),
                     info["zvfh_listed"].get<bool>());
}

TEST(Cpuinfo, EachBoardsTextIsReadRight) {
  const Json boards = read_json(kFixtures / "cpuinfo.json", kMostSettingsBytes);
  ASSERT_FALSE(boards.empty());
  for (const Json& board : boards) {
    const std::string text = board["text"];
    EXPECT_EQ(facts_of(text), board["core|rvv|zvfh|listed"].get<std::string>()) << board["about"];
    EXPECT_EQ(cpuinfo_json(text, "")["harts"], board["harts"]) << board["about"];
  }
}

TEST(Cpuinfo, HiddenZvfhAndDraftVectorsAreRecognised) {
  EXPECT_EQ(facts_of("\xef\xbb\xbfprocessor : 0\r\nisa : rv64imafdcv\r\nmvendorid : "
                     "0x710\r\nmarchid : 0x8000000058000001"),
            "SpacemiT X60|1.0|1|0");
  EXPECT_EQ(facts_of("processor: 0\nisa: rv64imafdcv_zvfhmin\n"), "unknown|1.0|0|0");
  EXPECT_EQ(facts_of("processor: 0\nisa: rv64imafdcv\nmvendorid: 0x5b7\nmarchid: 0x0\n"),
            "unknown|0.7.1|0|0");
  EXPECT_EQ(facts_of("processor: 0\risa: rv64imafdcvsu\r"), "unknown|0.7.1|0|0");
  EXPECT_EQ(facts_of("processor: 0\nisa: rv64imafdc_xtheadvector\n"), "unknown|0.7.1|0|0");
  EXPECT_EQ(facts_of("processor: 0\nisa: rv64imafdc_svpbmt\nuarch: some,core\n"),
            "some,core|none|0|0");
  EXPECT_EQ(facts_of("processor: 0\nisa: rv64gcv_zvfh\n\nprocessor: 1\nisa: rv64gc\n"),
            "unknown|none|0|0");
  EXPECT_TRUE(refuses([] { cpuinfo_json("hello", "text"); }, "no \"processor\" line"));
}

TEST(Cpuinfo, OnlyAWholeK1HasTheMatrixUnit) {
  const auto matrix_cpus = [](int cores, const char* vendor) {
    std::string text;
    for (int core = 0; core < cores; ++core) {
      text += fmt::format(
          "processor: {}\nisa: rv64imafdcv_ime\nmvendorid: {}\nmarchid: 0x8000000058000001\n\n",
          core, vendor);
    }
    return cpuinfo_json(text, "text")["ime_cpus"];
  };
  EXPECT_EQ(matrix_cpus(8, "0x710"), Json({0, 1, 2, 3}));
  EXPECT_TRUE(matrix_cpus(6, "0x710").empty());
  EXPECT_TRUE(matrix_cpus(8, "0x5b7").empty());  // the opcode may mean something else there
}

TEST(Topology, CoresAreGroupedByTheL2ThatTheyShare) {
  TempFolder root;
  for (const int cpu : {0, 1, 2, 3}) {
    const std::string cache = cpu_folder("", cpu) / "cache/index2/";
    root.write(cache + "level", "2\n");
    root.write(cache + "size", "512K\n");
    root.write(cache + "shared_cpu_list", cpu % 2 == 0 ? "0,2\n" : "1,3\n");
  }
  const Topology topology = read_topology(root.path(), {0, 1, 2, 3}, std::nullopt);
  EXPECT_EQ(topology.last_level_bytes, 1U << 20);
  EXPECT_EQ(topology.order(Placement::compact), (std::vector{0, 2, 1, 3}));
  EXPECT_EQ(topology.order(Placement::spread), (std::vector{0, 1, 2, 3}));
  EXPECT_TRUE(topology.placement_matters(2));
  EXPECT_FALSE(topology.placement_matters(1) || topology.placement_matters(4));
}

TEST(Topology, ABoardsProfileStandsInForAnOldKernel) {
  const TempFolder root;
  EXPECT_EQ(read_topology(root.path(), {2, 3, 4}, board_named("k1")).clusters,
            (std::vector<std::vector<int>>{{2, 3}, {4}}));
}

TEST(Cpuinfo, ACoreThatGotANameKeepsItsFormerOne) {
  rvvgemm::CpuinfoParser parser;
  for (const char* line : {"processor: 0", "mvendorid: 0x5b7", "marchid: 0x80000000090c0d00"}) {
    parser.read_line(line);
  }
  const rvvgemm::CpuFacts facts = parser.finish();
  EXPECT_STREQ(facts.core.data(), "T-Head C920v2");
  for (const char* const stored : {"unknown", "thead,c920", "T-Head C920v2"}) {
    EXPECT_TRUE(rvvgemm::is_same_core(facts.core.data(), stored)) << stored;
  }
  for (const char* const stored : {"T-Head C908", "sifive,p550"}) {
    EXPECT_FALSE(rvvgemm::is_same_core(facts.core.data(), stored)) << stored;
  }
  EXPECT_FALSE(rvvgemm::is_same_core("T-Head C908", "unknown"));
}

TEST(Conditions, WhatHappensOnlyInTheMiddleOfARunWarns) {
  TempFolder root;
  const std::string cpufreq = "sys/devices/system/cpu/cpu0/cpufreq/";
  const auto set = [&](const char* khz, const char* millidegrees) {
    root.write(cpufreq + "scaling_cur_freq", khz);
    root.write("sys/class/thermal/thermal_zone0/temp", millidegrees);
    return read_conditions(root.path(), {0});
  };
  root.write(cpufreq + "scaling_governor", "performance\n");
  set("614400\n", "50000\n");  // idle
  ConditionLog log(root.path(), {0});
  const auto warnings = [&] {
    return fmt::to_string(fmt::join(log.warnings(board_named("k1")), "\n"));
  };
  log.add(set("1600000\n", "50000\n"));
  EXPECT_EQ(warnings(), "");
  log.add(set("1228800\n", "86000\n"));
  log.add(set("1600000\n", "50000\n"));
  root.write(cpufreq + "scaling_governor", "ondemand\n");
  EXPECT_TRUE(has(warnings(), "the governor is ondemand"));
  EXPECT_TRUE(has(warnings(), "reached 86 C"));
  EXPECT_TRUE(has(warnings(), "varied from 1229 to 1600 MHz"));
  EXPECT_EQ(log.summary().clock_mhz, (std::vector{1228.8, 1600.0}));
}

TEST(Conditions, OtherProgramsLoadWarns) {
  TempFolder root;
  root.write("proc/stat", "cpu 9 9 9\ncpu0 10 0 0 500 0 0 0 0\ncpu1 0 0 0 0 0 0 0 0\n");
  const Conditions before = read_conditions(root.path(), {0});
  const auto warning_after = [&](const char* stat) {
    root.write("proc/stat", stat);
    Conditions after = read_conditions(root.path(), {0});
    after.wall_seconds = before.wall_seconds + 2;
    after.own_seconds = before.own_seconds + 1;
    return load_warning(before, after);
  };
  EXPECT_EQ(warning_after("cpu0 110 0 0 600 0 0 0 0\ncpu1 200 0 0 0 0 0 0 0\n"), "");
  EXPECT_TRUE(has(warning_after("cpu0 110 0 50 500 0 0 0 50\n"), "other load kept 0.5"));
}

TEST(Cgroup, TheTightestCpuQuotaOfEitherVersionLimitsTheThreads) {
  TempFolder root;
  root.write("proc/self/cgroup", "3:cpuset:/x\n0::/a/b\n");
  root.write("sys/fs/cgroup/a/b/cpu.max", "max 100000\n");
  EXPECT_EQ(cgroup_cpu_quota(root.path()), std::nullopt);
  root.write("sys/fs/cgroup/a/cpu.max", "150000 100000\n");
  EXPECT_EQ(cgroup_cpu_quota(root.path()), 1.5);
  EXPECT_EQ(this_machine(root.path()).target.threads, 1);
  root.write("proc/self/cgroup", "4:cpu,cpuacct:/c\n");
  root.write("sys/fs/cgroup/cpu/cpu.cfs_quota_us", "-1\n");
  root.write("sys/fs/cgroup/cpu/c/cpu.cfs_quota_us", "25000\n");
  root.write("sys/fs/cgroup/cpu/c/cpu.cfs_period_us", "50000\n");
  EXPECT_EQ(cgroup_cpu_quota(root.path()), 0.5);
}

TEST(Memory, AParentCgroupsLimitCounts) {
  TempFolder root;
  root.write("proc/meminfo", "MemTotal: 9000 kB\nMemAvailable: 8000 kB\n");
  EXPECT_EQ(available_memory(root.path()), 8000 * 1024);
  root.write("proc/self/cgroup", "0::/a/b\n");
  root.write("sys/fs/cgroup/a/b/memory.max", "max\n");
  root.write("sys/fs/cgroup/a/memory.max", "5000\n");
  root.write("sys/fs/cgroup/a/memory.stat", "anon 1000\nfile 3000\n");
  EXPECT_EQ(available_memory(root.path()), 4000);
}

TEST(Caches, ComeFromSysfsAndSetTheBlocksOfDefault) {
  TempFolder root;
  EXPECT_FALSE(rvvgemm::read_caches(root.path().c_str()));
  for (const auto& [index, level, type, size] :
       {std::tuple("index0/", "1", "Data", "64K"), std::tuple("index1/", "1", "Instruction", "16K"),
        std::tuple("index2/", "2", "Unified", "2048K")}) {
    for (const auto& [name, text] :
         {std::pair("level", level), std::pair("type", type), std::pair("size", size),
          std::pair("shared_cpu_map", "01,0000000a")}) {
      root.write(std::string(index) + name, std::string(text) + "\n");
    }
  }
  rvvgemm::Target target = board_named("k1").target();
  const Problem problem{.m = 64, .n = 64, .k = 8192};
  const auto kb_and_span = [&] {
    const rvvgemm::Plan plan = plan_of(target, problem, named_config("default", target, problem));
    return std::pair(plan.kb, plan.span_k);
  };
  EXPECT_EQ(kb_and_span(), std::pair(64UL, 256UL));
  target.caches = rvvgemm::read_caches(root.path().c_str()).value_or(rvvgemm::Caches{});
  EXPECT_EQ(target.caches.cores_per_l2, 3U);
  EXPECT_EQ(kb_and_span(), std::pair(128UL, 1024UL));
}

TEST(Board, IsWrittenAsItWasRead) {
  // The order of the keys does not matter, and only Json keeps it.
  EXPECT_EQ(nlohmann::json(board_json(board_named("k1"))),
            nlohmann::json(embedded_json("boards", "k1")));
}

TEST(Board, OneThatCannotBeIsRefusedWithThePlace) {
  for (const auto& [place, value, words] : std::vector<std::tuple<std::string, Json, std::string>>{
           {"/profile_version", 2, "needs a newer"},
           {"/profile_version", nullptr, "calibrate writes one"},
           {"/vlen", 384, "vlen: must be a power of two"},
           {"/extensions", {"zvfh"}, "a list that has \"v\""},
           {"/extensions/1", "v,vlen=1", "a name such as"},
           {"/cores_per_l2", 9, "cores_per_l2"},
           {"/l2_ways", 0, "l2_ways"},
           {"/l1d_bytes", 1000, "l1d_bytes: must be a multiple of 256"},
           {"/model/fork_cycles/range", {1, 2}, "with 6000 between them"},
           {"/errors/others", {0, 2}, "above 0"}}) {
    Json json = embedded_json("boards", "k1");
    json[Json::json_pointer(place)] = value;
    EXPECT_TRUE(refuses([&] { read_board(Field(json, "file")); }, words));
  }
}

}  // namespace
}  // namespace rvvtune::test
