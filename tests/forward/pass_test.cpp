#include "cli/process.h"
#include "forward/timing.h"

namespace rvvtune::test {
namespace {

TEST(ForwardPass, CallsComeBlockByBlockAndTheHeadLast) {
  Model model;
  model.layers = {{"qkv", 8, 8, false, 2}, {"expert", 8, 8, false, 4}, {"lm_head", 8, 8, false, 1}};
  model.blocks = 2;
  std::string order;
  for (const Call& call : calls_in_order(model)) {
    order += std::to_string(call.layer);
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
  EXPECT_EQ(pass_json(read_pass(Field(passes[1], "pass"))), passes[1]);
}

}  // namespace
}  // namespace rvvtune::test
