// The estimate for attention and the rest, and what reports make of it.
#include "cli/process.h"
#include "forward/op_costs.h"
#include "report/summary.h"
#include "support/checkpoints.h"

namespace rvvtune::test {
namespace {

// X60 cores at 1 GHz, so that a cycle is a nanosecond.
Roofs roofs_with(double bytes_per_ns) {
  Roofs roofs;
  for (int threads = 1; threads <= 8; ++threads) {
    roofs.macs_per_ns["fp32"][threads] = 8 * threads;
    roofs.bytes_per_ns[threads] = bytes_per_ns;
  }
  return roofs;
}

struct Request {
  const char* model = "qwen";
  std::int64_t prompt = 64;
  std::int64_t context = 80;
  std::int64_t batch = 1;
  int threads = 1;
  double bytes_per_ns = 1e12;
};

Pass estimated(const Request& request) {
  Pass pass{"default",
            {},
            {{"prefill", std::min<std::int64_t>(request.prompt, 512), {}},
             {"decode", request.batch, {}}}};
  pass.prompt_tokens = request.prompt;
  pass.add_rest(load_model(request.model, kLlamaCpp), roofs_with(request.bytes_per_ns),
                request.threads, request.context, 16);
  return pass;
}

double prefill_ns(const Request& request) {
  return estimated(request).phases[0].rest.value_or(Rest()).ns;
}
double decode_ns(const Request& request) {
  return estimated(request).phases[1].rest.value_or(Rest()).ns;
}

// The cycles are those of benchmarks/engine-rest.
TEST(Rest, AttentionCostsWhatItsTracesDo) {
  EXPECT_NEAR(attention_cycles(128, 1, 288, 288) / 113'000, 1, 0.05);
  EXPECT_NEAR(attention_cycles(64, 1, 32, 32) / 16'700, 1, 0.05);
  EXPECT_NEAR(attention_cycles(128, 64, 320, 320) / 2'833'000, 1, 0.05);
  EXPECT_NEAR(attention_cycles(64, 64, 64, 64) / 673'000, 1, 0.05);
}

// Qwen2.5-1.5B has 28 blocks, each with 12 query heads and 2 KV heads of 128.
TEST(Rest, DecodeGrowsByEachHeadsKeysAndTheBytesOfTheCache) {
  const double computed = 28 * 12 * 1024 * (37 + 160 + 1.3 * 128);
  const auto growth = [](Request request) {
    request.context = 1024;
    const double before = decode_ns(request);
    request.context = 2048;
    return decode_ns(request) - before;
  };
  EXPECT_NEAR(growth({}), computed, 1);
  EXPECT_NEAR(growth({.threads = 8}), computed / 8, 1);
  EXPECT_NEAR(growth({.batch = 3}), 3 * computed, 1);
  EXPECT_NEAR(growth({.bytes_per_ns = 1}), computed + 28 * 1024 * 2 * 2 * 128 * 2, 1);
  // Only 5 of Gemma 3's 34 blocks look back further than 1024 tokens, with 8 heads of 256.
  EXPECT_NEAR((decode_ns({.model = "gemma-3-4b", .context = 4096}) -
               decode_ns({.model = "gemma-3-4b", .context = 2048})),
              5 * 8 * 2048 * (37 + 160 + 1.3 * 256), 1);
}

TEST(Rest, ThePromptFollowsWhatTheContextHoldsBesideIt) {
  EXPECT_EQ(prefill_ns({.context = 8}), prefill_ns({}));
  EXPECT_NEAR(prefill_ns({.context = 80 + 1024}) - prefill_ns({}),
              28 * 12 * 64 * 1024 * (23 + 31 + 0.53 * 128), 1);
  // A long prompt's phase is the mean of its batches.
  EXPECT_NEAR(2 * prefill_ns({.prompt = 1024}),
              prefill_ns({.prompt = 512}) + prefill_ns({.prompt = 512, .context = 1024 + 16}), 1);
}

TEST(Rest, ThreadsShareRowsSoALoneRowGainsLittle) {
  EXPECT_GT(prefill_ns({}) / prefill_ns({.threads = 8}), 7);
  EXPECT_LT(decode_ns({}) / decode_ns({.threads = 8}), 3);
}

TEST(Rest, EveryKindOfFileGivesItsHeads) {
  for (const auto& [file, config] :
       {std::pair("llama", "llama"), {"llama.gguf", "llama"}, {"gpt2", "gpt2"}}) {
    const Attention found = attention_of(load_model(checkpoint(file))).at(0);
    const Json keys = read_json(checkpoint(config) + "/config.json", kMostSettingsBytes);
    EXPECT_EQ(found.heads, keys.value("num_attention_heads", keys.value("n_head", 0))) << file;
  }
}

TEST(Rest, IsNotEstimatedWithoutRoofsOrWithLayersLeftOut) {
  Pass pass{"default", {}, {{"decode", 1, {}}}};
  pass.add_rest(load_model("qwen"), std::nullopt, 1, 80, 16);
  pass.phases[0].partial = true;
  pass.add_rest(load_model("qwen"), roofs_with(1), 1, 80, 16);
  EXPECT_TRUE(passes_json({pass})["passes"][0]["decode"].at("engine_tokens_per_s").is_null());
}

// Both phases have one token, and these milliseconds. The rest takes 100 more.
Pass pass_of(const char* config, std::int64_t ms, const TimeRange& range_ms,
             const TimeRange& rest_ms) {
  const auto in_ns = [](std::int64_t one) { return one * 1'000'000; };
  Pass pass{config, {}, {{"prefill", 1, {}}, {"decode", 1, {}}}};
  pass.prompt_tokens = 2;
  for (Phase& phase : pass.phases) {
    const Layer layer{"o", 32, 32};
    phase.operators.push_back({layer, problem_of(layer, {}, 1, true), {}, ""});
    phase.ns = phase.operators[0].ns = static_cast<double>(in_ns(ms));
    phase.range_ns = mapped(range_ms, in_ns);
    phase.rest = {1e8, mapped(rest_ms, in_ns)};
  }
  return pass;
}

TEST(EngineSpeedUp, JoinsTheErrorsOfBothSidesAndOfTheRest) {
  const auto range_with = [](const TimeRange& stock, const TimeRange& ours, const TimeRange& rest) {
    const Json range = passes_json(
        {pass_of("ggml", 700, stock, rest),
         pass_of("default", 100, ours, rest)})["passes"][1]["decode"]["engine_speed_up_range"];
    return fmt::format("{:.3f} {:.3f}", range.at(0).get<double>(), range.at(1).get<double>());
  };
  EXPECT_EQ(range_with({300, 1500}, {100, 100}, {100, 100}), "2.000 8.000");
  EXPECT_EQ(range_with({700, 700}, {60, 300}, {100, 100}), "2.000 5.000");
  EXPECT_EQ(range_with({700, 700}, {100, 100}, {50, 500}), "2.000 5.000");
  EXPECT_EQ(range_with({300, 700}, {100, 300}, {100, 100}), "1.501 4.000");  // 4 / 2^sqrt(2)
}

std::string table_of(const std::vector<Pass>& passes) {
  Report report;
  report.passes = passes;
  Document document;
  add_passes(document, report);
  return document.markdown();
}

TEST(EngineSpeedUp, SetsAnyStockPassBesideOurLast) {
  for (const char* stock : {"ggml", "ggml-ime"}) {
    const TimeRange rest{100, 100};
    const std::vector passes{pass_of(stock, 700, {300, 1500}, rest),
                             pass_of("default", 300, {300, 300}, rest),
                             pass_of("tuned", 100, {100, 100}, rest)};
    const std::string text = table_of(passes);
    EXPECT_TRUE(has(
        text,
        "| decode | 1.25 | 0.62 to 2.50 | 5.00 | 5.00 to 5.00 | 4.00x | 2.00x to 8.00x | 50% |"));
    EXPECT_TRUE(has(text, "| 7.00x / 7.00x |"));  // in the linear layers
    const Json json = passes_json(passes)["passes"];
    EXPECT_FALSE(json[0]["decode"].contains("engine_speed_up"));
    EXPECT_EQ(json[1]["decode"]["engine_speed_up"], 2);
    EXPECT_EQ(json[0]["decode"]["engine_tokens_per_s_range"], Json({0.625, 2.5}));
    EXPECT_EQ(json[2]["engine_first_token_ns"], 4e8);
  }
}

TEST(EngineSpeedUp, HasNoRangeIfItIsMeasured) {
  EXPECT_TRUE(
      has(table_of({pass_of("ggml", 700, {}, {50, 250}), pass_of("default", 100, {}, {50, 250})}),
          "| decode | 1.25 | 5.00 | 4.00x | 50% |"));
}

TEST_F(Cli, TheRestIsTheSameForEveryConfigAndSlowsTheEngine) {
  folder.write("config.json", R"({"model_type": "llama", "hidden_size": 32, "intermediate_size": 48,
      "vocab_size": 100, "num_hidden_layers": 1, "num_attention_heads": 2})");
  const std::string line = "model --model config.json --tokens 2,1 --threads 1";
  const Json few = json_of(line)["passes"];
  const Json many = json_of(line + " --context 100000")["passes"];
  for (const char* phase : {"prefill", "decode"}) {
    EXPECT_EQ(few.at(0)[phase]["rest"], few.at(1)[phase]["rest"]);
    EXPECT_LT(few[1][phase]["engine_tokens_per_s"].get<double>(),
              few[1][phase]["tokens_per_s"].get<double>());
    EXPECT_GT(many[1][phase]["rest"]["ns"], 100 * few[1][phase]["rest"]["ns"].get<double>());
  }
}

}  // namespace
}  // namespace rvvtune::test
