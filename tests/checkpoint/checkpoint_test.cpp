// Finding a checkpoint's files, and refusing those that are not what they claim.
#include <random>

#include "support/checkpoints.h"
#include "workload/real_weights.h"
#include "workload/selection.h"

namespace rvvtune::test {
namespace {

std::string bytes_of(const std::string& name) {
  return read_file(checkpoint(name), kMostSettingsBytes);
}

TEST(Checkpoints, AnyPartStandsForAllParts) {
  const std::string whole = rows_of(load_model(checkpoint("llama.gguf")));
  EXPECT_EQ(rows_of(load_model(checkpoint("split-00002-of-00002.gguf"))), whole);
  const std::string sharded = rows_of(load_model(checkpoint("llama")));
  for (const char* name : {"model.safetensors.index.json", "model-00002-of-00003.safetensors"}) {
    EXPECT_EQ(rows_of(load_model(checkpoint("llama/") + name)), sharded);
  }
  TempFolder folder;
  EXPECT_EQ(rows_of(load_model(folder.write("blobs/sha256-1f", bytes_of("llama.gguf")))), whole);
  const std::string part = bytes_of("split-00001-of-00002.gguf");
  EXPECT_TRUE(refuses([&] { load_model(folder.write("a-00001-of-00002.gguf", part)); },
                      "a-00002-of-00002.gguf: cannot read it"));
  EXPECT_TRUE(refuses([&] { load_model(folder.write("renamed.gguf", part)); }, "one of 2 parts"));
  EXPECT_TRUE(refuses([&] { load_model(folder.path()); }, "holds several checkpoints"));
}

TEST(Checkpoints, AFolderWhoseWeightsWereNotDownloadedFallsBackOnItsConfig) {
  TempFolder folder;
  const std::string pointer = folder.write(
      "model.safetensors", "version https://git-lfs.github.com/spec/v1\noid sha256:1f\nsize 9\n");
  EXPECT_TRUE(refuses([&] { load_model(pointer); }, "Git LFS pointer"));
  EXPECT_TRUE(refuses([&] { load_model(folder.path()); }, "git lfs pull"));
  folder.write("config.json", bytes_of("llama/config.json"));
  const Model model = load_model(folder.path());
  EXPECT_FALSE(model.has_weights);
  EXPECT_TRUE(has(model.notes.at(0), "missing or Git LFS pointers"));
}

TEST(Checkpoints, EveryTruncationIsRefused) {
  TempFolder folder;
  for (const auto& [name, copy] : {std::pair("llama.gguf", "cut.gguf"),
                                   std::pair("gpt2/model.safetensors", "cut.safetensors")}) {
    const std::string whole = bytes_of(name);
    for (std::size_t size = 0; size + 32 < whole.size(); size += 1 + size / 8) {
      const std::string file = folder.write(copy, whole.substr(0, size));
      EXPECT_TRUE(refuses([&] { load_model(file); }, "is truncated")) << size;
    }
  }
}

TEST(Checkpoints, AHeaderThatLiesIsRefusedBeforeMemoryIsTaken) {
  TempFolder folder;
  const auto refused = [&](const char* name, const std::string& bytes, const char* part) {
    const std::string file = folder.write(name, bytes);
    std::filesystem::resize_file(file, std::uintmax_t{40} << 30);  // a sparse file
    return refuses([&] { load_model(file); }, part);
  };
  const auto gguf_with = [](std::size_t place, const std::string& bytes) {
    return bytes_of("llama.gguf").replace(place, bytes.size(), bytes);
  };
  EXPECT_TRUE(refused("a.gguf", gguf_with(0, "ggjt"), "no GGUF file"));
  EXPECT_TRUE(refused("a.gguf", gguf_with(4, {0, 0, 0, 3}), "big-endian"));
  EXPECT_TRUE(refused("a.gguf", gguf_with(11, "\x7f"), "above the limit of 262144 tensors"));
  EXPECT_TRUE(refused("a.gguf", gguf_with(15, "\x7f"), "it claims"));
  EXPECT_TRUE(refused("a.gguf", gguf_with(25, "\x7f"), "bytes in a name"));
  EXPECT_TRUE(refused("a.safetensors", {0, 0, 0, 0, 1},
                      "its header is larger than 100 MiB, which is the limit"));
  const auto with = [](const char* shape, const char* offsets) {
    return safetensors_of(fmt::format(
        R"({{"a": {{"dtype": "F32", "shape": [2], "data_offsets": [0, 8]}},
             "b": {{"dtype": "F32", "shape": {}, "data_offsets": {}}}}})",
        shape, offsets));
  };
  EXPECT_TRUE(refused("a.safetensors", with("[4, 4]", "[8, 16]"), "its shape needs 64"));
  EXPECT_TRUE(refused("a.safetensors", with("[2]", "[4, 12]"), "overlaps"));
  EXPECT_TRUE(refused("a.safetensors", with("[-2]", "[8, 16]"), "expected a whole number"));
  EXPECT_TRUE(refused("a.safetensors", with("[4294967296, 4294967296]", "[8, 8]"), "impossible"));
  EXPECT_TRUE(refused("a.safetensors", safetensors_of(std::string(100, '[')), "nesting"));
}

TEST(Checkpoints, GgufsKeysOnItsArchitectureAreItsConfig) {
  const auto number = [](auto value) {
    return std::string(reinterpret_cast<const char*>(&value), sizeof value);
  };
  const auto text = [&](const std::string& words) {
    return number(std::uint64_t{words.size()}) + words;
  };
  const std::string header =
      "GGUF" + number(3) + number(std::uint64_t{0}) + number(std::uint64_t{4}) +
      text("new.attention.sliding_window_pattern") + number(9) + number(7) + text({1, 0}) +
      text("new.block_count") + number(4) + number(2) + text("new.vision.block_count") + number(5) +
      number(-1) + text("general.architecture") + number(8) + text("new");
  TempFolder folder;
  EXPECT_EQ(
      read_checkpoint(folder.write("a.gguf", header)).config.dump(),
      R"({"attention_sliding_window_pattern":[1,0],"block_count":2,"vision_block_count":-1,"model_type":"new"})");
}

// Any other exception fails the test, and the sanitizers watch the rest.
TEST(Checkpoints, AFuzzedOneIsReadOrRefused) {
  const char* const given = std::getenv("RVVGEMM_FUZZ_ROUNDS");
  std::mt19937 random(1);
  TempFolder folder;
  int read = 0;
  int refused = 0;
  for (const auto& [name, copy] : {std::pair("llama.gguf", "a.gguf"),
                                   std::pair("mixtral/model.safetensors", "a.safetensors")}) {
    const std::string whole = bytes_of(name);
    const auto header =
        static_cast<std::size_t>(read_checkpoint(checkpoint(name)).tensors[0].offset);
    for (int round = given != nullptr ? std::stoi(given) : 300; round > 0; --round) {
      std::string bytes = whole;
      bytes[random() % header] = static_cast<char>(round % 2 == 0 ? random() : '0' + random() % 10);
      try {
        const Model model = load_model(folder.write(copy, bytes));
        for (const Linear& linear : model.linears) {
          if (linear.encoding != Encoding::unreadable) {
            read_weight(linear, {0, 0, linear.n});
          }
        }
        ++read;
      } catch (const InputError&) {
        ++refused;
      }
    }
  }
  EXPECT_GT(read, 0);
  EXPECT_GT(refused, 0);
}

}  // namespace
}  // namespace rvvtune::test
