// How often a token goes through each block, and what the blocks cache.
#include "support/headers.h"

namespace rvvtune::test {
namespace {

TEST(Blocks, EachRunOfALoopHasItsCallsAndItsCacheButNoWeights) {
  const Header ouro = safetensors_decoder().keys(
      R"({"model_type": "ouro", "total_ut_steps": 3, "rms_norm_eps": 1e-6})");
  for (const Model& model :
       {gguf_decoder("nanbeige").keys(R"({"num_loops": 3})").model(), ouro.model(),
        read_model(Field(ouro.config, "config.json"), kLlamaCpp)}) {
    EXPECT_TRUE(has(rows_of(model), "down 128 256 0 6 0\nlm_head 320 128 0 1 0\n"));
    EXPECT_EQ(model.kv_caches, (Caches{{0, 6 * 128}}));
    EXPECT_EQ(model.linear_parameters(), gguf_decoder("llama").model().linear_parameters());
  }
}

TEST(Blocks, ALoopWithoutARuleIsRefused) {
  EXPECT_TRUE(refuses([] { return gguf_decoder("newcomer").keys(R"({"loop_count": 2})").model(); },
                      "has the key \"loop_count\""));
  EXPECT_TRUE(
      refuses([] { return gguf_decoder("nanbeige").keys(R"({"num_loops": 1000000})").model(); },
              "above 4096"));
}

TEST(Blocks, ThoseThatShareACacheRunNeitherKNorV) {
  const Model model =
      gguf_decoder("gemma4", 6).keys(R"({"attention_shared_kv_layers": 2})").model();
  EXPECT_TRUE(has(rows_of(model), "q 128 128 0 6 0\nk 64 128 0 4 0\nv 64 128 0 4 0\n"));
  EXPECT_EQ(model.kv_caches, (Caches{{0, 4 * 128}}));
}

// llama.cpp gives each of these windows 1024 cells: one batch of 512 more, rounded up to 256.
TEST(Blocks, LlamaCppCachesAWindowOnlyWhereBlocksAlternate) {
  const auto cached_tokens = [](const char* architecture, const char* keys = "{}") {
    return gguf_decoder(architecture, 6)
               .keys(R"({"attention_sliding_window": 300})")
               .keys(keys)
               .model()
               .kv_elements(4096) /
           128;
  };
  EXPECT_EQ(cached_tokens("gemma3"), 5 * 1024 + 4096);
  EXPECT_EQ(cached_tokens("gemma2"), 3 * 1024 + 3 * 4096);
  EXPECT_EQ(cached_tokens("gemma4", R"({"attention_sliding_window_pattern": [1, 1, 0, 1, 1, 0]})"),
            4 * 1024 + 2 * 4096);
  EXPECT_EQ(cached_tokens("llama"), 6 * 4096);
}

TEST(Blocks, AConfigsWindowsLimitItsCache) {
  EXPECT_EQ(load_model("gemma-3-4b").kv_elements(8192), (29 * 1024 + 5 * 8192) * 2048);
  EXPECT_EQ(load_model("gemma-3-4b").kv_elements(100), 34 * 100 * 2048);
  EXPECT_EQ(load_model("gemma-2-2b").kv_elements(8192), (13 * 4096 + 13 * 8192) * 2048);
  const auto caches = [](const char* keys, const Engine& engine = kEngines.back()) {
    return read_model(
               safetensors_decoder().keys(R"({"sliding_window": 16, "head_dim": 32})").keys(keys),
               engine)
        .kv_caches;
  };
  EXPECT_EQ(caches(R"({"model_type": "mistral"})"), (Caches{{16, 256}}));
  EXPECT_EQ(caches(R"({"model_type": "mistral"})", kLlamaCpp), (Caches{{0, 256}}));
  EXPECT_EQ(caches(R"({"model_type": "qwen3", "use_sliding_window": false})"), (Caches{{0, 256}}));
  EXPECT_EQ(caches(R"({"layer_types": ["sliding_attention", "full_attention"]})"),
            (Caches{{0, 128}, {16, 128}}));
}

TEST(Blocks, TheFamiliesOfTransformersHaveItsWindows) {
  const Json families = read_json(kFixtures / "windows.json", kMostSettingsBytes);
  ASSERT_GT(families.size(), 30U);
  for (const auto& family : families.items()) {
    std::map<std::string, std::int64_t> caches;
    for (const auto& [window, elements] :
         read_model(Field(family.value()["config"], family.key()), kEngines.back()).kv_caches) {
      caches[window == 0 ? "None" : std::to_string(window)] = elements;
    }
    EXPECT_EQ(caches, family.value()["kv_caches"].get<decltype(caches)>()) << family.key();
  }
}

}  // namespace
}  // namespace rvvtune::test
