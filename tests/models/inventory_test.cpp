// Each matrix of a checkpoint is a layer, is known to be none, or is named as left out.
#include "support/headers.h"

namespace rvvtune::test {
namespace {

constexpr const char* kDecoderRows =
    "q 128 128 0 2 0\nk 64 128 0 2 0\nv 64 128 0 2 0\no 128 128 0 2 0\ngate 256 128 0 2 0\n"
    "up 256 128 0 2 0\ndown 128 256 0 2 0\nlm_head 320 128 0 1 0\n";

std::string left_out_of(const Model& model) {
  std::vector<std::string> roles;
  for (const LeftOut& type : model.left_out) {
    roles.insert(roles.end(), type.roles.begin(), type.roles.end());
  }
  std::ranges::sort(roles);
  return fmt::to_string(fmt::join(roles, " "));
}

void expect_the_decoder_alone(const Header& header) {
  const Model model = header.model();
  EXPECT_EQ(rows_of(model), kDecoderRows) << header.tensors.back().name;
  EXPECT_EQ(left_out_of(model), "") << header.tensors.back().name;
}

TEST(Inventory, LayersInAPackingThatIsNotKnownAreNamedAndNotMisread) {
  using Parts = std::vector<Part>;
  const std::map<std::string, Packing> packings{
      {"bitsandbytes",
       [](auto n, auto k) {
         return Parts{{"weight", "uint8", {n * k / 2, 1}}, {"weight.absmax", "fp32", {n * k / 64}}};
       }},
      {"bitsandbytes for FSDP",
       [](auto n, auto k) {
         return Parts{{"weight", "bf16", {n * k / 4, 1}}, {"weight.absmax", "fp32", {n * k / 64}}};
       }},
      {"flat",
       [](auto n, auto k) {
         return Parts{{"weight", "bf16", {n * k / 4}}, {"weight.absmax", "fp32", {n * k / 64}}};
       }},
      {"nibbles viewed as floats",
       [](auto n, auto k) {
         return Parts{{"weight", "fp16", {n, k / 4}}, {"weight_scale", "fp16", {n, 1}}};
       }},
      {"HQQ",
       [](auto n, auto k) {
         return Parts{{"W_q", "uint8", {n * k / 128, 64}}, {"scale", "fp16", {n * k / 64, 1}}};
       }},
      {"AQLM",
       [](auto n, auto k) {
         return Parts{{"codes", "i16", {n, k / 8, 1}}, {"codebooks", "fp16", {1, 256, 1, 8}}};
       }},
      {"EXL2",
       [](auto n, auto k) {
         return Parts{{"q_weight", "int32", {k / 8, n}}, {"q_invperm", "int32", {k}}};
       }},
      {"Marlin",
       [](auto n, auto k) {
         return Parts{{"qweight", "int32", {k / 16, 2 * n}}, {"scales", "fp16", {k / 128, n}}};
       }},
      {"AWQ's fast GEMV",
       [](auto n, auto k) {
         return Parts{{"qweight", "i16", {n / 4, k}},
                      {"scales", "fp16", {8, n}},
                      {"qzeros", "fp16", {8, n}}};
       }},
      {"BitNet",
       [](auto n, auto k) {
         return Parts{{"weight", "uint8", {n / 4, k}}, {"weight_scale", "bf16", {1}}};
       }},
      {"NVFP4",
       [](auto n, auto k) {
         return Parts{{"weight", "uint8", {n, k / 2}}, {"weight_scale", "f8_e4m3", {n, k / 16}}};
       }},
      {"torchao's int4", [](auto n, auto k) {
         return Parts{{"_weight_qdata", "int8", {n, k / 2}}, {"_weight_scale", "bf16", {n, 1}}};
       }}};
  for (const auto& [name, packing] : packings) {
    const Model model = safetensors_decoder(packing).model();
    EXPECT_EQ(rows_of(model), "lm_head 320 128 0 1 0\n") << name;
    EXPECT_EQ(left_out_of(model), "down gate k o q up v") << name;
    EXPECT_EQ(model.kv_caches, (Caches{{0, 2 * 128}})) << name;
  }
}

TEST(Inventory, Int8IsKnownByEachQuantisersNames) {
  for (const auto& names :
       {std::pair("_weight_qdata", "_weight_scale"), std::pair("weight._data", "weight._scale")}) {
    const Header header = safetensors_decoder([&](auto n, auto k) {
      return std::vector<Part>{{names.first, "int8", {n, k}}, {names.second, "fp32", {n, 1}}};
    });
    expect_the_decoder_alone(header);
    EXPECT_EQ(header.model().storage, Storage{RVVGEMM_W8A8});
  }
}

TEST(Inventory, TowersConvolutionsAndTablesAreNoLayers) {
  for (const char* name : {"v.blk.0.attn_q.weight", "a.blk.5.ffn_up.weight", "mm.0.weight",
                           "blk.0.shortconv.conv.weight", "blk.1.ssm_conv1d.weight", "blk.1.ssm_a",
                           "position_embd.weight", "blk.2.nextn.eh_proj.weight"}) {
    expect_the_decoder_alone(gguf_decoder("llama").with(name, {96, 32}));
  }
  for (const char* name :
       {"vision_tower.encoder.layers.0.self_attn.q_proj.weight", "audio_tower.layers.3.fc1.weight",
        "multi_modal_projector.linear_1.weight", "model.layers.0.mixer.A_log",
        "model.layers.2.eh_proj.weight"}) {
    expect_the_decoder_alone(safetensors_decoder().with(name, {96, 32}));
  }
  expect_the_decoder_alone(
      safetensors_decoder().with("model.layers.0.conv.conv.weight", {128, 1, 3}));
}

TEST(Inventory, AMatrixOfUnknownUseIsNamed) {
  for (const auto& [name, role] :
       {std::pair("second.blocks.0.mlp.up_proj.weight", "second.blocks"),
        std::pair("model.extra.weight", "extra"),
        std::pair("model.layers.0.mixing.table", "mixing_table"),
        std::pair("model.layers.2.mlp.up_proj.weight", "model.layers")}) {
    const Model model =
        safetensors_decoder().keys(R"({"model_type": "newcomer"})").with(name, {96, 32}).model();
    EXPECT_EQ(rows_of(model), kDecoderRows) << name;
    EXPECT_EQ(left_out_of(model), role);
  }
}

TEST(Inventory, EveryByteHasOnePlace) {
  const Model model = gguf_decoder("llama")
                          .with("v.blk.0.attn_q.weight", {8, 8})
                          .with("output_norm.weight", {128})
                          .with("blk.2.attn_q.weight", {128, 128})
                          .with("extra.weight", {4, 8})
                          .model();
  EXPECT_EQ(model.embedding_bytes, 2 * 320 * 128);
  EXPECT_EQ(model.other_bytes,
            (std::map<std::string, double>{
                {"left_out", 64}, {"never_run", 32768}, {"no_products", 256}, {"towers", 128}}));
}

TEST(Inventory, LayersThatAFileLacksAreNamed) {
  EXPECT_EQ(left_out_of(safetensors_decoder().without("model.layers.1.").model()),
            "the blocks from 1 on");
  EXPECT_EQ(left_out_of(safetensors_decoder()
                            .without("lm_head")
                            .keys(R"({"tie_word_embeddings": false})")
                            .model()),
            "lm_head");
  EXPECT_TRUE(has(left_out_of(safetensors_decoder().without("model.layers.0.mlp.up_proj").model()),
                  "9.76% of the weights"));
}

TEST(Inventory, AStackOfExpertsIsTurnedOnlyIfItLiesTheOtherWay) {
  const auto rows = [](const Shape& gate_up, const Shape& down) {
    Header header =
        safetensors_decoder().keys(R"({"num_experts_per_tok": 1, "moe_latent_size": 48})");
    header.with("model.layers.0.mlp.experts.gate_up_proj", gate_up)
        .with("model.layers.0.mlp.experts.down_proj", down);
    return rows_of(read_model(header));
  };
  EXPECT_TRUE(has(rows({4, 128, 64}, {4, 32, 128}),
                  "expert_gate_up 64 128 0 1 0\nexpert_down 128 32 0 1 0\n"));
  EXPECT_TRUE(has(rows({4, 128, 48}, {4, 48, 64}),
                  "expert_gate_up 128 48 0 1 0\nexpert_down 48 64 0 1 0\n"));
}

TEST(Inventory, EncodersAreRefused) {
  const auto refused = [](const Header& header, const char* part) {
    return refuses([&] { return header.model(); }, part);
  };
  EXPECT_TRUE(refused(gguf_decoder("nomic-bert"), "is no decoder"));
  EXPECT_TRUE(
      refused(gguf_decoder("newcomer").keys(R"({"attention_causal": 0})"), "is no decoder"));
  EXPECT_TRUE(refused(safetensors_decoder().keys(R"({"architectures": ["NewForMaskedLM"]})"),
                      "is no decoder"));
  EXPECT_TRUE(refused(safetensors_decoder().without("lm_head").keys(
                          R"({"model_type": "gte", "architectures": ["GteModel"]})"),
                      "it has no head"));
  Header bare;
  bare.files = {"file"};
  bare.with("embeddings.word_embeddings.weight", {320, 128})
      .with("encoder.layer.0.output.dense.weight", {128, 128});
  EXPECT_TRUE(refused(bare, "is part of an encoder"));
  // One of speech has a head, but reads no tokens.
  EXPECT_TRUE(refused(bare.without("embeddings").with("lm_head.weight", {32, 128}),
                      "is part of an encoder"));
}

TEST(Inventory, ADecoderThatGivesEmbeddingsGetsNoHead) {
  const Header saved = safetensors_decoder().without("lm_head").keys(
      R"({"architectures": ["LlamaModel"], "tie_word_embeddings": true})");
  for (const Model& model :
       {gguf_decoder("qwen3").without("output.weight").keys(R"({"pooling_type": 3})").model(),
        saved.model(), read_model(Field(saved.config, "config.json"))}) {
    EXPECT_EQ(model.layers.back().name, "down");
    EXPECT_EQ(left_out_of(model), "");
  }
}

}  // namespace
}  // namespace rvvtune::test
