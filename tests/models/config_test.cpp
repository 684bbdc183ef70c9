#include <map>

#include "support/checkpoints.h"
#include "workload/selection.h"

namespace rvvtune::test {
namespace {

// A small Llama, with `changes` merged in.
Model llama_with(const std::string& changes) {
  Json config = parse_json(R"({"model_type": "llama", "hidden_size": 64, "intermediate_size": 96,
      "num_hidden_layers": 4, "num_attention_heads": 8, "num_key_value_heads": 2, "vocab_size": 100})",
                           "");
  config.update(parse_json(changes, ""));
  return read_model(Field(config, "config.json"));
}

TEST(Models, EachFamilyGivesItsLayers) {
  const Json families = read_json(kFixtures / "models.json", kMostSettingsBytes);
  ASSERT_FALSE(families.empty());
  for (const Json& family : families) {
    const auto read = [&family] { return read_model(Field(family["config"], "config.json")); };
    if (family["layers"].is_null()) {
      EXPECT_TRUE(refuses(read, "give --m, --n and --k instead"));
    } else {
      EXPECT_EQ(
          rows_of(read()),
          fmt::format("{}\n", fmt::join(family["layers"].get<std::vector<std::string>>(), "\n")))
          << family["about"];
    }
  }
}

TEST(Models, TheFamiliesOfTransformersHaveItsLayers) {
  const Json families = read_json(kFixtures / "families.json", kMostSettingsBytes);
  ASSERT_GT(families.size(), 150U);
  for (const auto& family : families.items()) {
    const Model model = read_model(Field(family.value()["config"], family.key()), kEngines.back());
    std::map<std::string, std::int64_t> calls;
    for (const Layer& layer : model.layers) {
      calls[fmt::format("{} {} {:d} {:d}", layer.n, layer.k, layer.bias, layer.tied)] +=
          layer.calls_per_token;
    }
    EXPECT_EQ(calls, family.value()["layers"].get<decltype(calls)>()) << family.key();
    EXPECT_FALSE(model.guessed) << family.key();
  }
}

TEST(Models, PresetsIgnoreCaseAndSuggestANearMiss) {
  EXPECT_EQ(rows_of(load_model("QWEN")),
            "qkv 2048 1536 1 28 0\no 1536 1536 0 28 0\ngate_up 17920 1536 0 28 0\ndown 1536 8960 0 "
            "28 0\nlm_head 151936 1536 0 1 1\n");
  EXPECT_TRUE(rows_of(load_model("llama")).starts_with("qkv 3072 2048 0 16 0\n"));
  for (const Preset& preset : presets()) {
    EXPECT_TRUE(load_model(preset.name).notes.empty()) << preset.name;
  }
  EXPECT_TRUE(refuses([] { load_model("qwen3-06b"); }, "did you mean qwen3-0.6b?"));
}

TEST(Models, AFolderWithSpacesNamesTheModel) {
  TempFolder folder;
  folder.write("my model/config.json",
               R"({"text_config": {"model_type": "gemma3_text", "num_hidden_layers": 2}})");
  const Model model = load_model(folder / "my model/");
  EXPECT_EQ(model.name, "my model");
  EXPECT_TRUE(has(rows_of(model), "qkv 4096 2304 0 2 0\n"));
  EXPECT_TRUE(has(rows_of(model), "lm_head 262208 2304 0 1 1\n"));
  EXPECT_TRUE(refuses([&] { load_model(folder.path()); }, "config.json: cannot read it"));
}

TEST(Models, HeadsAndBiasesFollowTheKeys) {
  EXPECT_TRUE(has(rows_of(llama_with("{}")), "qkv 96 64 0 4 0\no 64 64 0 4 0\n"));
  EXPECT_TRUE(has(rows_of(llama_with(R"({"head_dim": 16, "attention_bias": true})")),
                  "qkv 192 64 1 4 0\no 64 128 1 4 0\n"));
  EXPECT_TRUE(has(rows_of(llama_with(R"({"num_key_value_heads": null, "head_dim": null})")),
                  "qkv 192 64 0"));
  EXPECT_TRUE(has(rows_of(llama_with(R"({"model_type": "falcon"})")),
                  "qkv 80 64 0 4 0\no 64 64 0 4 0\nup 96 64"));
}

TEST(Models, ExpertsAndLatentAttention) {
  EXPECT_EQ(
      rows_of(llama_with(R"({"model_type": "deepseek_v3", "q_lora_rank": 24, "kv_lora_rank": 16,
      "qk_rope_head_dim": 4, "qk_nope_head_dim": 8, "v_head_dim": 6, "n_routed_experts": 10, "n_shared_experts": 2,
      "num_experts_per_tok": 3, "moe_intermediate_size": 20, "first_k_dense_replace": 1})")),
      "q_a 24 64 0 4 0\nq_b 96 24 0 4 0\nkv_a 20 64 0 4 0\nkv_b 112 16 0 4 0\no 64 48 0 4 0\n"
      "gate_up 192 64 0 1 0\ndown 64 96 0 1 0\nrouter 10 64 0 3 0\nexpert_gate_up 40 64 0 9 0\n"
      "expert_down 64 20 0 9 0\nshared_gate_up 80 64 0 3 0\nshared_down 64 40 0 3 0\nlm_head 100 "
      "64 0 1 0\n");
}

TEST(Models, AnUnknownFamilyWithKnownKeysWorksWithANote) {
  const Model model = llama_with(R"({"model_type": "newcomer", "rms_norm_eps": 1e-5})");
  EXPECT_EQ(rows_of(model), rows_of(llama_with("{}")));
  EXPECT_TRUE(model.guessed);
  EXPECT_TRUE(has(model.notes.at(0), "\"newcomer\" is unknown; it has the keys of llama"));
}

TEST(Models, WhatCannotBeKnownIsRefused) {
  const auto refused = [](const char* changes, const char* part) {
    return refuses([=] { llama_with(changes); }, part);
  };
  EXPECT_TRUE(refused(R"({"model_type": "t5", "num_key_value_heads": null})", "is unknown"));
  EXPECT_TRUE(refused(R"({"model_type": "bert", "architectures": ["BertModel"]})", "no decoder"));
  EXPECT_TRUE(refused(R"({"attention_bias": "no"})", "attention_bias: expected true or false"));
  EXPECT_TRUE(refused(R"({"model_type": "lfm2", "layer_types": ["conv"]})", "has only 1 items"));
  EXPECT_TRUE(refused(R"({"hybrid_override_pattern": "M*"})", "hybrid_override_pattern"));
  EXPECT_TRUE(refused(R"({"sliding_window": "64"})", "sliding_window: expected a whole number"));
  EXPECT_TRUE(refused(R"({"hidden_size": null})", "\"hidden_size\" is missing"));
  EXPECT_TRUE(refused(R"({"vocab_size": Infinity})", "\"vocab_size\" is missing"));
  EXPECT_TRUE(
      refused(R"({"intermediate_size": 1e12})", "intermediate_size: expected a whole number"));
  EXPECT_TRUE(refused(R"({"num_attention_heads": 0})", "num_attention_heads: expected"));
  EXPECT_TRUE(refused(R"({"num_key_value_heads": 3})", "num_key_value_heads (3) does not divide"));
}

TEST(Models, AQuantizationConfigPicksTheKernelOrSaysWhyNot) {
  const auto chosen = [](const std::string& config) {
    const Model model = llama_with("{\"quantization_config\": " + config + "}");
    const Storage found = model.storage.value_or(Storage{-1});
    return fmt::format("{} {} {:d} {}", found.dtype, found.group_size, found.act_order,
                       fmt::join(model.notes, ""));
  };
  EXPECT_EQ(chosen(R"({"quant_method": "gptq", "bits": 4, "group_size": 64, "desc_act": true})"),
            "4 64 1 ");
  EXPECT_EQ(
      chosen(
          R"({"quant_method": "compressed-tensors", "config_groups": {"g": {"weights": {"num_bits": 8, "type": "int"}}}})"),
      "3 0 0 ");
  EXPECT_EQ(chosen(R"({"quant_method": "awq", "bits": 4})"), "10 128 0 ");
  EXPECT_EQ(chosen(R"({"quant_method": "gptq", "bits": 4, "group_size": -1, "sym": false})"),
            "10 -1 0 ");
  EXPECT_EQ(chosen(R"({"quant_method": "gptq", "bits": 4, "group_size": 256})"), "4 256 0 ");
  EXPECT_TRUE(has(chosen(R"({"quant_method": "gptq", "bits": 3})"),
                  "-1 0 0 quantization_config \"gptq\" (3 bits"));
  EXPECT_EQ(chosen(R"({"quant_method": "auto-round", "bits": 4, "group_size": 128})"), "4 128 0 ");
  EXPECT_EQ(chosen(R"({"bits": 4, "group_size": 64})"), "4 64 0 ");
  EXPECT_EQ(
      chosen(
          R"({"quant_method": "hqq", "quant_config": {"weight_quant_params": {"nbits": 4, "group_size": 32}}})"),
      "4 32 0 ");
  EXPECT_TRUE(has(chosen(R"({"bits": 4, "group_size": 32, "mode": "mxfp4"})"), "has no kernel"));
  EXPECT_TRUE(has(chosen(R"({"quant_method": "fp8"})"), "has no kernel here"));
}

TEST(Models, LayersThatTheCheckpointLeavesUnquantisedStayBf16) {
  const auto in_floats = [](const std::string& config, bool of_checkpoint = true) {
    const Model model =
        llama_with(R"({"num_local_experts": 4, "num_experts_per_tok": 2, "quantization_config": )" +
                   config + "}");
    std::string names;
    for (const Layer& layer : model.layers) {
      const Format format{RVVGEMM_W4A8, RVVGEMM_TYPE_BF16, 128, true, of_checkpoint};
      names += problem_of(layer, format, 1, true).dtype == RVVGEMM_BF16 ? layer.name + " " : "";
    }
    return names;
  };
  const std::string tensors =
      R"({"quant_method": "compressed-tensors", "config_groups": {"g": {"weights": {"num_bits": 8}}})";
  EXPECT_EQ(in_floats(R"({"quant_method": "awq", "modules_to_not_convert": ["gate"]})"),
            "router lm_head ");
  EXPECT_EQ(in_floats(R"({"quant_method": "gptq", "bits": 4})"), "lm_head ");
  EXPECT_EQ(in_floats(R"({"quant_method": "gptq", "bits": 4})", false), "");
  EXPECT_EQ(in_floats(R"({"quant_method": "gptq", "bits": 4, "lm_head": true})"), "");
  EXPECT_EQ(in_floats(tensors + "}"), "");
  EXPECT_EQ(in_floats(tensors + R"(, "ignore": ["re:.*lm_head", "re:.*mlp.gate$", "gate_proj"]})"),
            "router lm_head ");
}

TEST(Models, AHuggingFaceNameMeansItsPreset) {
  EXPECT_EQ(load_model("Qwen/Qwen2.5-1.5B-Instruct").name, "qwen2.5-1.5b");
  EXPECT_EQ(load_model("meta-llama/Llama-3.2-1B").name, "llama-3.2-1b");
}

}  // namespace
}  // namespace rvvtune::test
