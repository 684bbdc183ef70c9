// GGUF's blocks and GPTQ's and AWQ's tensors, as other projects wrote and decoded them, and the
// extremes of their scales and levels.
#include <cstring>

#include "kernels/harness.h"
#include "support/checkpoints.h"
#include "workload/stored_weight.h"

namespace rvvtune::test {
namespace {

constexpr std::size_t kK = 512;

Json fixture(const std::string& name) {
  return read_json(kFixtures / "quantized" / (name + ".json"), kMostReportBytes);
}

template <class T>
std::vector<T> from_hex(const std::string& hex) {
  std::vector<T> values(hex.size() / 2 / sizeof(T));
  const std::span<std::byte> bytes = std::as_writable_bytes(std::span(values));
  for (std::size_t i = 0; i < bytes.size(); ++i) {
    bytes[i] = static_cast<std::byte>(std::stoi(hex.substr(2 * i, 2), nullptr, 16));
  }
  return values;
}

// The file's X is quantised without loss, so only FP32's rounding parts our Y from its own.
void expect_the_files_y(const Json& file, Operands& operands) {
  const std::vector<std::int8_t> x = from_hex<std::int8_t>(file["x"]);
  for (std::size_t i = 0; i < x.size(); ++i) {
    set_element(operands.inputs.x, RVVGEMM_TYPE_FP32, i, x[i]);
  }
  const std::vector<double> expected = file["y"];
  const auto n = static_cast<std::size_t>(operands.problem.n);
  ASSERT_EQ(expected.size(), 2 * n);
  for (const Target& target : runnable_targets()) {
    for (const Config& config : tallest_kernels(target, {operands.problem.dtype, RVVGEMM_TYPE_FP32,
                                                         operands.problem.group_size, false})) {
      const auto y = run_kernel(target, operands, config);
      for (std::size_t i = 0; i < expected.size(); ++i) {
        const double size = std::abs(expected[i % n]) + std::abs(expected[n + i % n]);
        ASSERT_NEAR(rvvgemm::element_value(y.data(), RVVGEMM_TYPE_FP32, i), expected[i],
                    2e-5 * size)
            << describe(operands.problem) << ' ' << describe(config) << ", element " << i;
      }
    }
  }
}

std::vector<Format> block_formats() {
  std::vector<Format> formats = usual_formats();
  std::erase_if(formats,
                [](const Format& format) { return !rvvgemm::format_of(format.dtype).in_planes(); });
  return formats;
}

TEST(Gguf, GgmlsBlocksGiveWhatTheGgufPackageDecodes) {
  ASSERT_FALSE(block_formats().empty());
  for (const Format& format : block_formats()) {
    const Json file = fixture(dtype_name(format.dtype));
    Operands operands(sized(format, 2, 8, kK));
    const std::vector<std::byte> blocks = from_hex<std::byte>(file["blocks"]);
    ASSERT_EQ(blocks.size(), operands.weight.data.size());
    operands.weight.data = blocks;
    expect_the_files_y(file, operands);
  }
}

TEST(Gguf, APackedWeightIsAsLargeAsInTheFileAndOurQuantiserGivesGgmlsBytes) {
  for (const Format& format : block_formats()) {
    const Json file = fixture(dtype_name(format.dtype));
    const auto theirs = from_hex<std::byte>(file["blocks"]);
    const rvvgemm_shape shape{format.dtype, 0, 8, kK};
    const rvvgemm_layout layout{8, RVVGEMM_FORMAT_PANELS};
    std::size_t bytes = 0;
    ASSERT_EQ(rvvgemm_packed_size(&shape, &layout, &bytes), RVVGEMM_OK);
    EXPECT_EQ(bytes, theirs.size());

    const auto floats = from_hex<std::uint16_t>(file["floats"]);
    const rvvgemm_source source{floats.data(), RVVGEMM_TYPE_BF16, kK, nullptr, nullptr};
    std::vector<std::byte> ours(theirs.size(), std::byte{0xff});
    const rvvgemm_status status =
        rvvgemm_quantize_weight(&shape, &source, ours.data(), std::ssize(ours) / 8, nullptr);
    const bool has_one = rvvgemm::format_of(format.dtype).quantize_row != nullptr;
    EXPECT_EQ(status, has_one ? RVVGEMM_OK : RVVGEMM_ERROR_QUANTIZER);
    EXPECT_EQ(ours == theirs, has_one) << dtype_name(format.dtype);
  }
}

TEST(Gguf, EachKernelIsRightOnItsEdges) {
  for (const Format& format : block_formats()) {
    const Operands operands(sized(format, 9, 70, 96));
    for (const Target& target : runnable_targets()) {
      for (const Config& config : tallest_kernels(target, format)) {
        EXPECT_TRUE(is_right(target, operands, config));
      }
    }
  }
}

constexpr std::array<std::uint8_t, 4> kExtremeBytes{0x00, 0x7f, 0x80, 0xff};
constexpr std::array<std::uint16_t, 7> kExtremeHalves{0x7bff, 0xfbff, 0x0001, 0x83ff,
                                                      0x0400, 0x0000, 0x8000};
constexpr std::size_t kExtremeChannels = 2 * kExtremeBytes.size() * kExtremeHalves.size();

void fill_with_extremes(std::byte* block, const rvvgemm::WeightFormat& blocks, std::size_t n) {
  constexpr std::array<std::uint8_t, kExtremeHalves.size()> kExponents{0, 1, 2, 3, 127, 128, 230};
  const std::uint8_t fill = kExtremeBytes[n % kExtremeBytes.size()];
  std::memset(block, fill, blocks.block_bytes);
  // The second half of the channels has the lowest levels beside such sub-scales. They lie at the
  // other end of the block from its scale.
  const bool least_levels = n >= kExtremeChannels / 2;
  if (const std::size_t count = blocks.block_bytes * 8 / 9; least_levels) {
    std::memset(block + (blocks.factors[0].byte == 0 ? blocks.block_bytes - count : 0), 0, count);
  }
  // With a min, the error follows the larger of two terms, which levels of 0 would hide from the
  // reference. So there both have one factor.
  for (const auto [type, byte] : blocks.factors) {
    const std::size_t choice = (n + (least_levels || fill == 0 ? 0 : byte)) % kExtremeHalves.size();
    if (type == rvvgemm::Factor::Type::fp16) {
      std::memcpy(block + byte, &kExtremeHalves[choice], 2);
    } else if (type == rvvgemm::Factor::Type::power_of_two) {
      block[byte] = std::byte{kExponents[choice]};
    }
  }
}

// Each channel repeats one byte, which makes all its levels and small scales alike, and has FP16
// scales from the list. The rows of X are at either end of their range, so sums are as large as can
// be.
TEST(Gguf, TheExtremesOfScalesAndLevelsAreRight) {
  for (const Format& format : block_formats()) {
    const rvvgemm::WeightFormat& blocks = rvvgemm::format_of(format.dtype);
    Operands operands(sized(format, 2, kExtremeChannels, 64));
    const auto k = static_cast<std::size_t>(operands.problem.k);
    for (std::size_t i = 0; i < 2 * k; ++i) {
      set_element(operands.inputs.x, format.x_type, i, i < k ? 127 : -127);
    }
    for (std::size_t at = 0; at < operands.weight.data.size(); at += blocks.block_bytes) {
      fill_with_extremes(&operands.weight.data[at], blocks,
                         at / static_cast<std::size_t>(operands.weight.stride));
    }
    const Reference reference = operands.reference();
    for (const Target& target : runnable_targets()) {
      for (const Config& config : tallest_kernels(target, format)) {
        EXPECT_TRUE(matches(reference, operands, config, run_kernel(target, operands, config)));
      }
    }
  }
}

TEST(ZeroPoints, TheExtremesOfLevelsAndZeroPointsAreExact) {
  for (const int group_size : {32, 128}) {
    const Format format{RVVGEMM_W4A8_ZP, RVVGEMM_TYPE_FP32, group_size, false};
    for (const auto& [level, zero] : {std::pair(0, 16), std::pair(15, 0)}) {
      Operands operands(sized(format, 2, 3, 256));
      fill_x(operands, -127);
      std::ranges::fill(operands.weight.data, static_cast<std::byte>(level * 0x11));
      std::ranges::fill(operands.weight.zero_points, static_cast<std::uint8_t>(zero));
      std::ranges::fill(operands.weight.scales, 1.0F);
      for (const Target& target : runnable_targets()) {
        for (const Config& config : tallest_kernels(target, format)) {
          EXPECT_EQ(rvvgemm::element_value(run_kernel(target, operands, config).data(),
                                           RVVGEMM_TYPE_FP32, 5),
                    256 * -127 * (level - zero))
              << describe(config);
        }
      }
    }
  }
}

// One layer of a checkpoint, as the tool reads it. GPTQ's files have a g_idx, and AWQ's have none.
// Its GEMV version has a row of each tensor for each channel.
Operands operands_of(const Json& file) {
  constexpr std::size_t kN = 32;
  std::vector<NamedTensor> tensors;
  for (const auto& [part, dtype, columns] :
       {std::tuple("qweight", "I32", file.contains("g_idx") ? kN : kN / 8),
        std::tuple("qzeros", "I32", kN / 8), std::tuple("scales", "F16", kN),
        std::tuple("g_idx", "I32", kK)}) {
    const std::vector<char> data = from_hex<char>(file.value(part, ""));
    const std::size_t elements = data.size() / (dtype[0] == 'I' ? 4 : 2);
    tensors.push_back({std::string("layers.0.mlp.up_proj.") + part,
                       dtype,
                       file.contains("version") ? std::vector{kN, elements / kN}
                                                : std::vector{elements / columns, columns},
                       {data.begin(), data.end()}});
  }
  TempFolder folder;
  const Json scheme{{"sym", false},
                    {"desc_act", file.contains("g_idx")},
                    {"group_size", file["group_size"]},
                    {"version", file.value("version", "gemm")}};
  folder.write("config.json", Json{{"quantization_config", scheme}}.dump());
  const Linear linear =
      load_model(folder.write("model.safetensors", safetensors_of(tensors))).linears.at(0);
  EXPECT_EQ(linear.storage, (Storage{RVVGEMM_W4A8_ZP, file["group_size"], file.contains("g_idx")}));
  Operands operands(
      sized({RVVGEMM_W4A8_ZP, RVVGEMM_TYPE_FP32, file["group_size"], linear.storage.act_order}, 2,
            kN, kK));
  operands.weight = read_weight(linear, {0, 0, kN});
  return operands;
}

TEST(ZeroPoints, TensorsOfAutoGptqAndAutoAwqGiveWhatTheyDecode) {
  for (const char* const name :
       {"gptq_g32_act_order", "gptq_g256", "gptq_by_channel", "awq_g128", "awq_gemv_g128"}) {
    const Json file = fixture(name);
    Operands operands = operands_of(file);
    expect_the_files_y(file, operands);
  }
}

}  // namespace
}  // namespace rvvtune::test
