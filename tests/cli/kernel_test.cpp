// --kernel, on this machine and in the model.
#include "cli/process.h"

namespace rvvtune::test {
namespace {

class OwnKernel : public Cli {
 protected:
  OwnKernel() {
    for (const char* const source : {"/tests/userkernel/tiles", "/examples"}) {
      std::filesystem::copy(std::string(RVVGEMM_SOURCE) + source, folder / ".");
    }
  }

  static std::vector<std::string> statuses(const Json& report) {
    std::vector<std::string> all;
    for (const Json& point : report["user_kernel"]["points"]) {
      all.push_back(point["status"]);
    }
    return all;
  }

  static bool can_simulate() {
    return std::filesystem::exists(std::filesystem::path(RVVGEMM_PROGRAM).parent_path() /
                                   "../riscv64/kit");
  }

  const std::string small = " --kernel plain.cpp --m 7 --n 70 --k 130 --threads 1 ";
};

TEST_F(OwnKernel, EachDtypeOfTheContractVerifies) {
  for (const std::string where : {"", " --simulate k1"}) {
    for (const char* const macros : {"-D LMUL=2", "-D DTYPE=BF16 -D LMUL=8",
                                     "-D DTYPE=FP16 -D X=void,_Float16", "-D DTYPE=W8A8"}) {
      if (where.empty() || can_simulate()) {
        const Json report = json_of("verify" + small + macros + where);
        EXPECT_EQ(report["verified"], true) << macros << where;
        EXPECT_TRUE(has(report["results"].at(0)["kernel"], "user_"));
      }
    }
  }
}

TEST_F(OwnKernel, TheReleasedExampleStillVerifies) {
  if (!can_simulate()) {
    GTEST_SKIP() << "there is no riscv64 build beside this one";
  }
  std::filesystem::copy(kFixtures / "released/2/my_tile.cpp", folder / "released.cpp");
  EXPECT_EQ(json_of("verify --simulate k1 --kernel released.cpp --m 7 --n 70 --k 130")["verified"],
            true);
}

TEST_F(OwnKernel, ATileThatIsWrongAtAnotherVlenFails) {
  if (!can_simulate()) {
    GTEST_SKIP() << "there is no riscv64 build beside this one";
  }
  const Ended ended = shell(
      "sed -i 's/vl = call.columns/vl = call.columns < 32 ? call.columns : 32/' my_tile.cpp; $T "
      "verify --simulate k1 --kernel my_tile.cpp --m 7 --n 70 --k 130");
  EXPECT_EQ(ended.status, 1);
  EXPECT_TRUE(has(ended.out, "at VLEN 512,"));
}

TEST_F(OwnKernel, ACompilerOrARunnerThatWasKilledIsNoVerdictOnTheTile) {
  folder.write("killed.cpp",
               "#include <csignal>\nstatic const int kKilled = std::raise(SIGKILL);\n#include "
               "\"plain.cpp\"\n");
  EXPECT_EQ(run("verify --kernel killed.cpp --m 7 --n 70 --k 130").status, 3);
  folder.write("c++",
               "#!/bin/sh\n[ $1 = --version ] || { echo 'fatal error: Killed signal terminated "
               "program cc1plus' >&2; exit 1; }\n");
  std::filesystem::permissions(folder / "c++", std::filesystem::perms::owner_all);
  EXPECT_EQ(run("RVVGEMM_CXX=./c++ verify" + small).status, 3);
}

TEST_F(OwnKernel, EachFaultIsNamedAndOnlySoundPointsAreTimed) {
  const Ended ended = run(
      "bench --json --repeat 6 --output r.json" + small +
      "-D "
      "FAULT=drops_a_step,wrong_when_long,reads_on,overruns,aborts,exits,endless,unheard_of,talks");
  EXPECT_EQ(ended.status, 1);
  const Json report = ended.json();
  EXPECT_EQ(statuses(report),
            (std::vector<std::string>{"wrong", "wrong", "crashed", "wrong", "crashed", "crashed",
                                      "endless", "not_compiled", "sound"}));
  EXPECT_TRUE(has(report["user_kernel"]["points"][2]["failure"], "past the end of w, with Rows=1"));
  EXPECT_TRUE(has(ended.err, "plain.cpp:"));
  EXPECT_TRUE(has(ended.err, "unheard_of"));
  EXPECT_TRUE(has(ended.err, "from\": \"the tile"));
  ASSERT_EQ(report["results"].size(), 1U);
  EXPECT_EQ(report["results"][0]["baselines"]["default"]["samples_ns"].size(), 6U);
  EXPECT_TRUE(has(run("export r.json --format macros").out, "\n#define FAULT talks\n"));
}

TEST_F(OwnKernel, AKernelThatFailsEverywhereReplacesNothing) {
  folder.write("r.json", "earlier");
  for (const std::string command : {"bench", "sweep --vary kb=32,64", "tune --trials 2"}) {
    const Ended ended = run(command + small + "-D FAULT=aborts --output r.json");
    EXPECT_EQ(ended.status, 1) << command;
    EXPECT_TRUE(has(ended.out, "CRASHED"));
    EXPECT_EQ(text_of("r.json") + text_of("r.h") + text_of("r.macros.h"), "earlier");
  }
}

TEST_F(OwnKernel, ASlowerTileLosesToDefault) {
  const Json report =
      json_of("tune --trials 3 --output r.json -D FAULT=wrong_when_long,none" + small);
  EXPECT_EQ(statuses(report), (std::vector<std::string>{"wrong", "sound"}));
  EXPECT_EQ(report["results"].at(0)["config_name"], "default");
  EXPECT_EQ(report["results"][0]["verified"], true);
  EXPECT_TRUE(has(text_of("r.macros.h"), "#define FAULT none"));
  EXPECT_FALSE(has(text_of("r.tuning"), " user "));
}

TEST_F(OwnKernel, AMistypedMacroGetsAWarning) {
  const std::string err = run("verify -D LMU=2 -D DTYPE=FP32" + small).err;
  EXPECT_TRUE(has(err, "does not mention LMU,"));
  EXPECT_FALSE(has(err, "does not mention DTYPE"));
}

TEST_F(OwnKernel, BadInputIsRefused) {
  folder.write("empty.cpp", "");
  folder.write("lower.s", "");
  folder.write("unknown.S",
               "#include <rvvgemm/tile_asm.h>\n.macro tile rows\nret\n.endm\n"
               "RVVGEMM_TILE(tile, 2, 4, q9_9, BLOCK)\n");
  for (const auto& [line, words] : std::map<std::string, std::string>{
           {"bench --kernel missing.cpp", "missing.cpp"},
           {"bench --kernel empty.cpp", "must end with RVVGEMM_TILE"},
           {"bench -D ROWS=4", "give --kernel"},
           {"bench --kernel lower.s", "must end in .S"},
           {"bench --kernel unknown.S", "names a dtype or an LMUL that"},
           {"bench --kernel blocks.cpp -D DTYPE=BF16", "names a dtype or an LMUL that"},
           {"bench --kernel plain.cpp -D A=1;B", "one word or number"},
           {"bench --kernel plain.cpp -D LMUL=3", "LMUL is 2, 4 or 8"},
           {"bench --kernel plain.cpp --dtype q4_0", "is a tile for fp32"},
           {"bench --kernel plain.cpp --output plain.cpp", "your kernel"},
           {"RVVGEMM_CXX=/nonexistent bench --kernel plain.cpp", "needs a compiler"}}) {
    const Ended ended = run(line);
    EXPECT_EQ(ended.status, 2) << line;
    EXPECT_TRUE(has(ended.err, words));
  }
}

TEST_F(OwnKernel, ATileOnBlocksVerifiesAndItsFaultsAreNamed) {
  if (!can_simulate()) {
    GTEST_SKIP() << "there is no riscv64 build beside this one";
  }
  const std::string verify = "verify --simulate k1 --m 7 --n 70 --k 512 --kernel ";
  EXPECT_EQ(json_of(verify + "q4_0_tile.cpp")["verified"], true);
  EXPECT_EQ(json_of(verify + "blocks.cpp -D DTYPE=Q4_K -D CALL=MatrixCall")["verified"], true);
  EXPECT_TRUE(has(run(verify + "blocks.cpp -D READS_ON=128").out, "past the end of x,"));
  EXPECT_TRUE(has(run(verify + "blocks.cpp -D CALL=MatrixCall -D ROUNDS_TWICE=1").out,
                  "not those of the other cores"));
}

// The one that waits for each step's operands loads them just before the products that need them.
TEST_F(OwnKernel, TwoTilesInAssemblyAreExplainedSideBySide) {
  if (!can_simulate()) {
    GTEST_SKIP() << "there is no riscv64 build beside this one";
  }
  const Ended ended =
      run("bench --simulate k1 --explain --kernel q4_0_matrix_tile.S -D AHEAD=0,1 --m 16 --n 64 "
          "--k 512 --threads 1 --output r.json");
  ASSERT_EQ(ended.status, 0) << ended.err;
  EXPECT_TRUE(has(ended.out, "A: waited for") && has(ended.out, "B: waited for"));
  const Json report = Json::parse(text_of("r.json"));
  std::vector<int> waits_for_loads;
  for (const Json& result : report["results"]) {
    const Json& tile = result["explain"]["tile"];
    int products = 0;
    int cycles = 0;
    int& waits = waits_for_loads.emplace_back();
    for (const Json& step : tile["loop"]) {
      const bool multiplies = step["instruction"].get<std::string>().starts_with("vmadot");
      products += multiplies ? 1 : 0;
      waits += multiplies && step.value("for", "") == "v26 from vl2r.v" ? 1 : 0;
      EXPECT_EQ(step["cycle"], cycles += step["waited"].get<int>());
    }
    EXPECT_EQ(products, 16);
    // An iteration is one of four parts, for 32 values of k.
    EXPECT_NEAR(cycles, tile["cycles_a_k_step"].get<double>() * 32 / 4, 2);
  }
  EXPECT_EQ(waits_for_loads, (std::vector{3, 0}));
}

TEST_F(OwnKernel, TheModelSeesAnEditAndItsSpills) {
  if (!can_simulate()) {
    GTEST_SKIP() << "there is no riscv64 build beside this one";
  }
  const Json report = json_of(
      "bench --simulate k1 --explain --kernel my_tile.cpp -D ROWS=6,7 --m 42 --n 64 --k 256 "
      "--threads 1");
  const Json& six = report["results"].at(0);
  const Json& seven = report["results"].at(1);
  EXPECT_EQ(six["explain"]["tile"]["mix_a_k_step"]["vfmacc.vf"], 6);
  EXPECT_EQ(six["explain"]["tile"]["spills_a_k_step"], 0);
  EXPECT_GT(seven["explain"]["tile"]["spills_a_k_step"], 0);
  EXPECT_LT(six["explain"]["cycles_by_routine"]["driver"].get<double>(),
            0.1 * six["compute_cycles"].get<double>());
  EXPECT_EQ(report["user_kernel"]["winner"]["ROWS"], "6");
}

}  // namespace
}  // namespace rvvtune::test
