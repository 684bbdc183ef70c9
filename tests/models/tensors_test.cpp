// The layers of checkpoints that transformers and the gguf package wrote.
#include "support/checkpoints.h"

namespace rvvtune::test {
namespace {

TEST(Tensors, GiveTheSameLayersAsTheConfig) {
  for (const std::string family : {"llama", "gpt2", "mixtral", "gpt_oss"}) {
    const Model tensors = load_model(checkpoint(family));
    const Model config = load_model(checkpoint(family + "/config.json"));
    EXPECT_TRUE(tensors.has_weights);
    EXPECT_EQ(rows_of(tensors), rows_of(config));
    EXPECT_EQ(tensors.linear_parameters(), config.linear_parameters()) << family;
    EXPECT_EQ(tensors.kv_caches, config.kv_caches) << family;
    EXPECT_EQ(tensors.embedding_elements, config.embedding_elements) << family;
  }
}

TEST(Tensors, GgufRunsEachApartInItsOwnDtypeAndNamesWhatIsLeftOut) {
  const Model model = load_model(checkpoint("llama.gguf"));
  EXPECT_STREQ(model.engine.name, "llama.cpp");
  EXPECT_EQ(rows_of(model),
            "q 32 32 0 2 0\nk 16 32 0 2 0\nv 16 32 0 2 0\no 32 32 0 1 0\ngate 64 32 0 2 0\n"
            "up 64 32 0 2 0\ndown 32 64 0 2 0\nlm_head 40 32 0 1 1\n");
  EXPECT_EQ(model.storage, Storage{RVVGEMM_Q4_0});
  EXPECT_EQ(model.layers[5].own_storage, Storage{RVVGEMM_Q5_0});
  EXPECT_EQ(model.kv_elements(1), 64);
  ASSERT_EQ(model.left_out.size(), 1U);
  EXPECT_EQ(model.left_out[0].bytes, 32 * 32 * 8);
  EXPECT_TRUE(
      has(model.notes.at(0), "fp64 has no kernel here, so 40.2% of the linear layers' bytes"));
}

TEST(Tensors, OnlyPartsOfOneDtypeAreFused) {
  EXPECT_TRUE(has(rows_of(load_model(checkpoint("llama.gguf"), kEngines[0])), "q 32 32 0 2 0\nk "));
  EXPECT_TRUE(has(rows_of(load_model(checkpoint("llama"))), "qkv 64 32 0 2 0\n"));
  EXPECT_TRUE(has(rows_of(load_model(checkpoint("gpt_oss"), kLlamaCpp)),
                  "expert_gate 8 24 1 4 0\nexpert_up 8 24 1 4 0\n"));
}

TEST(Tensors, WithoutAConfigTheExpertsOfATokenAreGuessed) {
  TempFolder folder;
  std::filesystem::copy(checkpoint("mixtral/model.safetensors"), folder.path());
  EXPECT_TRUE(load_model(folder.path()).guessed);
}

TEST(Tensors, IntegersAreKnownByTheirShapes) {
  const auto storage = [](const char* config, const std::vector<NamedTensor>& tensors) {
    TempFolder folder;
    folder.write("config.json", fmt::format(R"({{"quantization_config": {}}})", config));
    const Model model = load_model(folder.write("model.safetensors", safetensors_of(tensors)));
    const Storage found = model.storage.value_or(Storage());
    return fmt::format("{} {} {}", found.dtype, found.group_size, rows_of(model));
  };
  const auto zeros = [](const char* part, const char* dtype, std::size_t columns,
                        std::size_t bytes) {
    return NamedTensor{std::string("layers.0.mlp.up_proj.") + part,
                       dtype,
                       {8, columns},
                       std::string(8 * columns * bytes, 0)};
  };
  EXPECT_EQ(storage("null", {zeros("weight", "I8", 128, 1), zeros("weight_scale", "F32", 1, 4)}),
            "3 0 up 8 128 0 1 0\n");
  EXPECT_EQ(storage(R"({"bits": 4, "group_size": 64})",
                    {zeros("weight", "U32", 16, 4), zeros("scales", "F16", 2, 2)}),
            "4 64 up 8 128 0 1 0\n");
  EXPECT_TRUE(refuses([&] { storage("null", {zeros("weight", "F8_E4M3", 128, 1)}); },
                      "f8_e4m3 has no kernel here, so 100.0%"));
}

}  // namespace
}  // namespace rvvtune::test
