// The commands on real weights.
#include "cli/process.h"
#include "support/checkpoints.h"

namespace rvvtune::test {
namespace {

class CliOnCheckpoints : public Cli {
 protected:
  CliOnCheckpoints() {
    std::filesystem::copy(checkpoint(""), folder.path(), std::filesystem::copy_options::recursive);
  }
};

TEST_F(CliOnCheckpoints, WhatIsTunedIsWhatLlamaCppRuns) {
  const Json report =
      json_of("tune --model llama.gguf --shape qkv --cache warm --trials 1 --output r.json");
  std::string problems;
  for (const Json& result : report["results"]) {
    problems +=
        fmt::format("{} {} {} {}, ", result["layer"].get<std::string>(), result["m"].dump(),
                    result["dtype"].get<std::string>(), result["activations"].get<std::string>());
  }
  EXPECT_EQ(problems,
            "q 512 q4_0 fp32, q 64 q4_0 fp32, q 1 q4_0 fp32, k 512 q4_0 fp32, k 64 q4_0 fp32, "
            "k 1 q4_0 fp32, v 512 q8_0 fp32, v 64 q8_0 fp32, v 1 q8_0 fp32, ");
}

TEST_F(CliOnCheckpoints, NoFileOfACheckpointIsOverwritten) {
  const std::string shard = "llama/model-00002-of-00003.safetensors";
  const std::string index = "llama/model.safetensors.index.json";
  for (const auto& [model, output] : std::vector<std::pair<std::string, std::string>>{
           {"split-00001-of-00002.gguf", "split-00002-of-00002.gguf"},
           {shard, index},
           {index, index},
           {index, shard}}) {
    const Ended ended = run(fmt::format("bench --model {} --output {}", model, output));
    EXPECT_EQ(ended.status, 2);
    EXPECT_TRUE(has(ended.err, "the model's checkpoint"));
  }
}

#if !defined(__riscv)
TEST_F(CliOnCheckpoints, DeployOnAPcPointsToTheModelOfABoard) {
  std::filesystem::rename(folder / "llama.gguf", folder / "it's $a.gguf");
  EXPECT_TRUE(has(shell(R"($T deploy --model "it's \$a.gguf" --llama 'no such' --output o)").err,
                  R"(rvvgemm-tune model --model 'it'\''s $a.gguf' --engine llama.cpp --peer ggml )"
                  "--simulate k1 --llama 'no such'\n"));
}
#endif

TEST_F(CliOnCheckpoints, EveryReportSaysWhatIsLeftOut) {
  const std::string layer = " --model llama.gguf --shape q --m 1 --cache warm ";
  for (const std::string& command :
       {"bench" + layer + "--repeat 1", "sweep" + layer + "--repeat 1 --vary kb=32",
        "tune" + layer + "--trials 1", std::string("merge r.json"),
        std::string("model --model llama.gguf --tokens 2,1 --threads 1")}) {
    EXPECT_TRUE(has(run(command + " --output r.json").out, "fp64 has no kernel here"));
    EXPECT_TRUE(has(run("export r.json --format markdown").out, "has no kernel here"));
  }
  EXPECT_EQ(json_of("shapes --model llama.gguf")["linear_parameters"],
            json_of("shapes --model ./llama")["linear_parameters"]);
}

TEST_F(CliOnCheckpoints, AModelWithLayersLeftOutHasTimesButNoRate) {
  const std::string line = "model --model llama.gguf --tokens 2,1 --threads 1";
  const Json passes = json_of(line)["passes"];
  ASSERT_EQ(passes.size(), 1U);
  EXPECT_TRUE(passes[0]["first_token_ns"].is_null());
  for (const char* phase : {"prefill", "decode"}) {
    EXPECT_GT(passes[0][phase]["ns"], 0);
    EXPECT_TRUE(passes[0][phase]["tokens_per_s"].is_null());
    EXPECT_TRUE(passes[0][phase]["bandwidth_bound_tokens_per_s"].is_null());
  }
  const std::string text = run(line).out;
  EXPECT_TRUE(has(text, "they give no rate for the model"));
  EXPECT_FALSE(has(text, "tok/s"));
}

TEST_F(CliOnCheckpoints, AFileLosesWhatQuantisingItsReferenceLoses) {
  const auto error = [this](const std::string& options) {
    const Json real = json_of("verify --shape q " + options)["results"][0]["real_weights"];
    EXPECT_EQ(real["share"], 1.0);
    EXPECT_GT(real["error"]["weights_and_activations"], 0.05);
    return real["error"]["weights"].get<double>();
  };
  const double of_file = error("--model llama.gguf --reference ./llama");
  EXPECT_NEAR(error("--model ./llama --engine torch --dtype q4_0"), of_file, 1e-9);
  EXPECT_NEAR(of_file, 0.085, 0.01);  // as four bits do to normal weights

  EXPECT_TRUE(has(run("verify --model llama.gguf --reference ./gpt2").err, "has no float weights"));
  EXPECT_TRUE(has(run("verify --model ./llama --dtype w4a8_zp").err, "no quantiser for w4a8_zp"));
  EXPECT_TRUE(has(run("verify --model llama.gguf --dtype w8a8").err, "weights are seeded"));
}

TEST_F(CliOnCheckpoints, VerifyReadsTheFilesOwnWeights) {
  const Tensor head = load_model(folder / "llama.gguf").linears.back().tensors.at("weight");
  folder.write("llama.gguf",
               text_of("llama.gguf").replace(static_cast<std::size_t>(head.offset), 2, "\xff\x7f"));
  const Ended ended = run("verify --model llama.gguf");
  EXPECT_EQ(ended.status, 2);
  EXPECT_TRUE(has(ended.err, "token_embd.weight"));
  EXPECT_EQ(json_of("verify --model gpt_oss")["verified"], true);
}

TEST_F(CliOnCheckpoints, ModelSetsFormatsSideBySide) {
  const std::string line =
      "model --model ./llama --engine llama.cpp --dtype bf16,q4_0 --head-dtype q8_0 --tokens "
      "1024,1 "
      "--batch 3 --context 100 --memory 80K --threads 1";
  const Json passes = json_of(line)["passes"];
  ASSERT_EQ(passes.size(), 2U);  // SGLang has no kernel for the head
  const Json& pass = passes[1];
  EXPECT_EQ(pass["prefill"]["tokens"], 512);
  EXPECT_GT(pass["first_token_ns"], 1.5 * pass["prefill"]["ns"].get<double>());
  EXPECT_EQ(pass["decode"]["operators"].back()["m"], 3);
  EXPECT_EQ(pass["decode"]["operators"].back()["dtype"], "q8_0");
  EXPECT_EQ(pass["memory"]["kv_cache_bytes"], 2 * (16 + 16) * 2 * 300);
  EXPECT_EQ(pass["memory"]["limit_bytes"], 80 << 10);
  EXPECT_EQ(pass["memory"]["fits"], false);
  EXPECT_GT(pass["quantization_error"], 10 * passes[0]["quantization_error"].get<double>());
  EXPECT_TRUE(has(run("model --model ./llama --memory 4").err, "such as 512M or 4G"));
}

}  // namespace
}  // namespace rvvtune::test
