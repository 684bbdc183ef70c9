// The library's reading of a tuning file.
#include <fmt/format.h>

#include <cstring>
#include <regex>

#include "driver/tuning.h"
#include "driver/tuning_file.h"
#include "kernels/packed_call.h"

namespace rvvtune::test {
namespace {

std::string with_checksum(const std::string& text) {
  return fmt::format("{}checksum {:08x}\n", text, rvvgemm::tuning_checksum(text));
}

const std::string kBody =
    "rvvgemm-tuning 1\n# a comment\ncore An+odd%23core\nvlen 256\ncores 8\nplacement spread\n"
    "entry fp32 q4_0 0 576 1536 64 panels 1 1 paired 1 8 64 4096 1 0 4  # down\n"
    "entry bf16 w4a8 -1 192 576 32 sglang 2 any default\n";

struct Loaded {
  explicit Loaded(const std::string& text) {
    std::size_t bytes = 0;
    status = rvvgemm_parsed_tuning_size(text.data(), text.size(), &bytes);
    buffer.resize(bytes + 1);
    const rvvgemm_status parsed =
        rvvgemm_parse_tuning(text.data(), text.size(), buffer.data() + 1, bytes, &tuning);
    EXPECT_EQ(std::min(parsed, 0), status);
    EXPECT_EQ(tuning == nullptr, status < 0);
    status = parsed;
  }

  std::vector<std::byte> buffer;
  const rvvgemm_tuning* tuning = nullptr;
  rvvgemm_status status;
};

void expect_the_body(const std::string& text) {
  const Loaded loaded(text);
  ASSERT_EQ(loaded.status, RVVGEMM_UNTUNED_MACHINE) << text;
  const auto& [base, x_types, placement] =
      *reinterpret_cast<const rvvgemm_tuning_v2*>(loaded.tuning);
  const std::array<rvvgemm_tuning_entry, 2> expected{
      {{{RVVGEMM_Q4_0, 0, 576, 1536},
        {64, RVVGEMM_FORMAT_PANELS},
        1,
        1,
        {RVVGEMM_METHOD_PAIRED, 1, 8, 64, 4096, 1, 0, 4}},
       {{RVVGEMM_W4A8, -1, 192, 576}, {32, RVVGEMM_FORMAT_SGLANG}, 2, INT64_MAX, {}}}};
  ASSERT_EQ(base.count, expected.size());
  EXPECT_EQ(std::memcmp(base.entries, expected.data(), sizeof expected), 0);
  EXPECT_STREQ(base.machine.core, "An odd#core");
  EXPECT_EQ(std::tuple(base.machine.vlen, base.machine.cores, x_types[0], x_types[1], placement),
            std::tuple(256, 8, RVVGEMM_TYPE_FP32, RVVGEMM_TYPE_BF16, RVVGEMM_PLACEMENT_SPREAD));
}

TEST(TuningFile, IsTheSameHoweverItWasSaved) {
  const std::string text = with_checksum(kBody);
  expect_the_body(text);
  expect_the_body("\xef\xbb\xbf" + text);
  expect_the_body(text.substr(0, text.size() - 1));
  expect_the_body("# mine\n" + text + "\n\n");
  for (const char* const line_end : {"\r\n", "\r", " \t\n\n  "}) {
    expect_the_body(std::regex_replace(text, std::regex("\n"), line_end));
  }
}

TEST(TuningFile, RacesFollowTheEntriesAndChangeNoneOfThem) {
  const std::string races = "race q4_0 0 576 1536 engine\nrace q6_k 0 8 256 ours\n";
  expect_the_body(with_checksum(kBody + races));
  const Loaded loaded(with_checksum(kBody + races));
  ASSERT_EQ(loaded.tuning->version, RVVGEMM_TUNING_VERSION_3);
  const auto& [base, found, count] = *reinterpret_cast<const rvvgemm_tuning_v3*>(loaded.tuning);
  ASSERT_EQ(count, 2U);
  EXPECT_EQ(std::tuple(found[0].shape.k, found[0].leave_to_engine, found[1].shape.dtype,
                       found[1].leave_to_engine),
            std::tuple(1536, 1, RVVGEMM_Q6_K, 0));
  EXPECT_EQ(Loaded(with_checksum(kBody)).tuning->version, RVVGEMM_TUNING_VERSION_2);
  EXPECT_EQ(Loaded(with_checksum(kBody + "race q4_0 0 8 32 nobody\n")).status,
            RVVGEMM_ERROR_DAMAGED_TUNING);
}

TEST(TuningFile, NoCutAndNoChangedByteGoesUnnoticed) {
  const std::string text = with_checksum(std::regex_replace(kBody, std::regex(" *#.*\n"), "\n"));
  for (std::size_t at = 0; at + 1 < text.size(); ++at) {
    EXPECT_LT(Loaded(text.substr(0, at)).status, 0) << at;
    std::string changed = text;
    changed[at] ^= 1;
    EXPECT_LT(Loaded(changed).status, 0) << at;
  }
  EXPECT_EQ(Loaded(text + text).status, RVVGEMM_ERROR_DAMAGED_TUNING);
  EXPECT_EQ(Loaded("{\"schema_version\": 1}").status, RVVGEMM_ERROR_NOT_A_TUNING);
  EXPECT_EQ(Loaded("rvvgemm-tuning 3\nanything").status, RVVGEMM_ERROR_VERSION);
}

TEST(TuningFile, ASmallBufferIsRefusedAndLeftAlone) {
  const std::string text = with_checksum(kBody);
  std::vector<std::byte> buffer(200, PackedCall::kFill);
  const rvvgemm_tuning* tuning = nullptr;
  EXPECT_EQ(rvvgemm_parse_tuning(text.data(), text.size(), buffer.data(), buffer.size(), &tuning),
            RVVGEMM_ERROR_BUFFER);
  EXPECT_TRUE(PackedCall::untouched(buffer));
}

TEST(TuningFile, AWordOfALaterReleaseCostsOnlyItsEntry) {
  const PackedCall given(sized(Format{RVVGEMM_FP32, RVVGEMM_TYPE_FP32}, 1, 40, 64));
  const rvvgemm_machine here = rvvgemm_this_machine();
  const Loaded loaded(
      with_checksum(fmt::format("rvvgemm-tuning 1 core {0} vlen {1} cores {2} placement compact\n"
                                "entry fp8 q2_z 0 40 64 {3} panels 1 any default\n"
                                "entry fp32 fp32 0 40 64 {3} panels 1 1 later 1 4 64 24 1 0 1\n"
                                "entry fp32 fp32 0 40 64 {3} panels 2 2 direct 1 4 64 24 1 0 1\n",
                                std::regex_replace(here.core, std::regex(" "), "+"), here.vlen,
                                here.cores, given.layout.block_n)));
  ASSERT_EQ(loaded.status, RVVGEMM_OK);
  rvvgemm_schedule found{};
  EXPECT_EQ(rvvgemm_tuned_schedule(loaded.tuning, &given.weight, 1, RVVGEMM_TYPE_FP32, &found),
            RVVGEMM_UNTUNED_KERNEL);
  EXPECT_EQ(rvvgemm_tuned_schedule(loaded.tuning, &given.weight, 2, RVVGEMM_TYPE_FP32, &found),
            RVVGEMM_OK);
  EXPECT_EQ(found.kb, 24);
}

TEST(Unpacking, GivesBackTheSourceOrRefuses) {
  for (rvvgemm_dtype dtype = 0; rvvgemm_dtype_name(dtype) != nullptr; ++dtype) {
    const rvvgemm::WeightFormat& format = rvvgemm::format_of(dtype);
    const PackedCall given(
        sized({dtype, RVVGEMM_TYPE_FP32, format.usual_group_size()}, 1, 70, 512));
    std::vector<std::byte> rows(given.operands.weight.data.size());
    EXPECT_EQ(rvvgemm_unpack(&given.weight, rows.data(), given.source.stride),
              format.has_scales ? RVVGEMM_ERROR_DTYPE : RVVGEMM_OK);
    EXPECT_EQ(rows == given.operands.weight.data, !format.has_scales) << format.name;
    EXPECT_LT(rvvgemm_unpack(&given.weight, rows.data(), given.source.stride - 1), 0);
    if (!format.has_scales) {
      std::vector<std::byte> last(rows.size() / 70 * 7);
      const auto unpack_from = [&](std::int64_t first) {
        return rvvgemm_unpack_rows(&given.weight, first, 7, last.data(), given.source.stride);
      };
      EXPECT_EQ(unpack_from(63), RVVGEMM_OK);
      EXPECT_TRUE(std::ranges::equal(last, std::span(rows).last(last.size()))) << format.name;
      EXPECT_EQ(unpack_from(64), RVVGEMM_ERROR_SIZE);
      EXPECT_EQ(unpack_from(-1), RVVGEMM_ERROR_SIZE);
    }
  }
}

}  // namespace
}  // namespace rvvtune::test
