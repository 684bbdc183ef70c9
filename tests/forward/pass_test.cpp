#include "cli/process.h"
#include "forward/timing.h"

namespace rvvtune::test {
namespace {

TEST(ForwardPass, CallsComeBlockByBlockAndTheHeadLast) {
  Phase phase{"decode", 1, {}};
  for (const Layer& layer : {Layer{"qkv", 8, 8, false, 2}, Layer{"expert", 8, 8, false, 4},
                             Layer{"lm_head", 8, 8, false, 1}}) {
    phase.operators.push_back({layer, {}, {}, ""});
  }
  std::string order;
  for (const Call& call : calls_in_order(phase, 2)) {
    order += std::to_string(call.op);
  }
  EXPECT_EQ(order, "0110112");
}

TEST(ForwardPass, WithoutRoomItCyclesThroughEnoughWeightsToDefeatTheCaches) {
  Phase phase{"decode", 1, {}};
  for (const Layer& layer : load_model("qwen").layers) {
    phase.operators.push_back({layer, problem_of(layer, {}, 1, true), Config{.block_n = 32}, ""});
  }
  EXPECT_EQ(weight_copies(phase, 4e9, 200e6), (std::vector<std::size_t>{28, 28, 28, 28, 1}));
  EXPECT_EQ(weight_copies(phase, 2e9, 200e6),
            (std::vector<std::size_t>{3, 3, 3, 3, 1}));  // 94 MB a block
  EXPECT_LT(pass_bytes(phase, {3, 3, 3, 3, 1}), 1.3e9);
}

TEST_F(Cli, ModelRunsEachConfigAndMarksWhatTheReportLacks) {
  folder.write(
      "tiny/config.json",
      R"({"model_type": "qwen2", "hidden_size": 32, "intermediate_size": 48, "vocab_size": 100,
      "num_hidden_layers": 3, "num_attention_heads": 2, "tie_word_embeddings": true,
      "quantization_config": {"quant_method": "gptq", "bits": 4, "group_size": 32, "desc_act": true}})");
  const Json tuned = json_of(
      "--model tiny --shape qkv --m 1,4 --cache warm --trials 3 --unroll 2 --output r.json");
  EXPECT_EQ(tuned["results"][0]["act_order"], true);
  const Ended ended =
      run("model --model tiny --tokens 4,2 --config r.json --trace t.json --output m.json");
  ASSERT_EQ(ended.status, 0) << ended.err;
  EXPECT_TRUE(has(ended.out, "Linear layers only"));
  EXPECT_TRUE(has(ended.out, "FALLBACK: not tuned"));

  const Json passes = parse_json(text_of("m.json"), "")["passes"];
  ASSERT_EQ(passes.size(), 3U);
  const Json& operators = passes[2]["prefill"]["operators"];
  EXPECT_EQ(operators[0]["kernel"], tuned["results"][0]["kernel"]);
  EXPECT_EQ(operators[0]["calls"], 3);
  EXPECT_EQ(std::tuple(operators[4]["m"], operators[4]["side_cache"]),
            std::tuple(Json(1), Json(true)));

  // A name for each pass, and in each of its phases one slice for the phase and 13 for its calls.
  const Json events = parse_json(text_of("t.json"), "")["traceEvents"];
  ASSERT_EQ(events.size(), 3U * (1 + 2 * 14));
  for (std::size_t i = 2; i < 14; ++i) {
    EXPECT_LE(events[i]["ts"].get<double>() + events[i]["dur"].get<double>(),
              events[i + 1]["ts"].get<double>());
  }
}

TEST_F(Cli, APassIsReadAsItWasWritten) {
  folder.write("config.json", R"({"model_type": "llama", "hidden_size": 32, "intermediate_size": 48,
      "vocab_size": 100, "num_hidden_layers": 1, "num_attention_heads": 2})");
  const Json passes = json_of("model --model config.json --dtype w4a8 --tokens 2,1")["passes"];
  ASSERT_EQ(passes.size(), 2U);
  EXPECT_EQ(passes_json(read_passes({Field(passes[1], "pass")}, {}))["passes"].at(0), passes[1]);
}

TEST_F(Cli, ABatchReadsTheExpertsThatItsTokensChoose) {
  folder.write(
      "config.json",
      R"({"model_type": "qwen3_moe", "hidden_size": 32, "moe_intermediate_size": 32, "vocab_size": 100,
      "num_hidden_layers": 1, "num_attention_heads": 2, "num_experts": 128, "num_experts_per_tok": 8})");
  const Json passes = json_of(
      "model --model config.json --dtype w4a8 --tokens 64,1 --batch 16 --trials 1 --threads 1")
      ["passes"];
  ASSERT_EQ(passes.size(), 3U);  // SGLang's too
  const Json& operators = passes[2]["decode"]["operators"];
  for (const Json& op : operators) {
    EXPECT_TRUE(op["fallback"].is_null()) << op;
  }
  const Json down = *std::ranges::find(
      operators, "expert_down", [](const Json& op) { return op["layer"].get<std::string>(); });
  EXPECT_EQ(std::pair(down["calls"].get<int>(), down["m"].get<int>()), std::pair(1, 16));
  EXPECT_NEAR(down["routing"]["experts_read"].get<double>(), 82, 6);  // on average, of 128
  EXPECT_EQ(passes_json(read_passes({Field(passes[1], "pass")}, {}))["passes"].at(0), passes[1]);
}

TEST_F(Cli, RecipesOfOneDtypeGetPassesOfTheirOwn) {
  folder.write(
      "config.json",
      R"({"model_type": "llama", "hidden_size": 256, "intermediate_size": 256, "vocab_size": 64,
      "num_hidden_layers": 2, "num_attention_heads": 2})");
  const Json passes = json_of(
      "model --model config.json --dtype q4_k_m --recipe Q4_K_S,q4_k_M --tokens 2,1 --memory 1G")
      ["passes"];
  ASSERT_EQ(passes.size(), 2U);
  EXPECT_EQ(passes[0]["recipe"], "Q4_K_M");
  EXPECT_EQ(passes[1]["recipe"], "Q4_K_S");
  // Bytes of 256 weights: the former has two matrices in Q6_K, and the latter two in Q5_K.
  const auto bytes = [&](std::size_t i) { return passes[i]["memory"]["packed_bytes"].get<int>(); };
  EXPECT_EQ(bytes(0), 256 * (12 * 144 + 2 * 210) + 64 * 210);
  EXPECT_EQ(bytes(1), 256 * (12 * 144 + 2 * 176) + 64 * 210);
  EXPECT_EQ(passes[0]["memory"]["other_bytes"], 64 * 144);
  EXPECT_EQ(passes_json(read_passes({Field(passes[1], "pass")}, {}))["passes"].at(0), passes[1]);
}

// As release 2 wrote it, with a pass named sglang for any dtype, and a rate whatever was left out.
class CliOnAnOldPass : public Cli {
 protected:
  std::string exported(const std::string& format) {
    folder.write("old.json", report.dump());
    const Ended ended = run("export old.json --format " + format);
    EXPECT_EQ(ended.status, 0) << ended.err;
    return ended.out;
  }

  Json report = read_json(kFixtures / "released/2/model.json", kMostReportBytes);
};

TEST_F(CliOnAnOldPass, SglangIsShownOnlyWhereItHasEveryKernel) {
  EXPECT_TRUE(has(exported("markdown"), "vs sglang"));
  EXPECT_TRUE(has(exported("svg"), "bf16 sglang"));
  for (Json& pass : report["passes"]) {
    pass["prefill"]["operators"].back()["dtype"] = "q8_0";
  }
  EXPECT_FALSE(has(exported("markdown"), "vs sglang"));
  EXPECT_FALSE(has(exported("svg"), "sglang"));
}

TEST_F(CliOnAnOldPass, ItHasNoRateIfItsNotesLeaveLayersOut) {
  EXPECT_TRUE(has(exported("markdown"), "tok/s"));
  report["notes"] = {
      "iq4_xs has no kernel here, so 9.0% of the linear layers' bytes are left out, in q"};
  EXPECT_FALSE(has(exported("markdown"), "tok/s"));
  EXPECT_FALSE(has(exported("html"), "tokens a second"));
}

TEST_F(CliOnAnOldPass, ItsPlotShowsTheRangeThatItsTableHas) {
  for (Json& pass : report["passes"]) {
    pass["prefill"].erase("range_ns");
    pass["decode"].erase("range_ns");
  }
  EXPECT_FALSE(has(exported("svg"), "class=\"range\""));
  report["passes"][0]["decode"]["range_ns"] = {1000, 2000};
  EXPECT_TRUE(has(exported("svg"), "class=\"range\""));
}

}  // namespace
}  // namespace rvvtune::test
