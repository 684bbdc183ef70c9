// rvvgemm_quantize_weight.
#include "kernels/harness.h"

namespace rvvtune::test {
namespace {

template <class Out>
std::pair<std::vector<Out>, float> one_row(rvvgemm_dtype dtype, int group_size,
                                           const std::vector<float>& row, std::size_t count) {
  const rvvgemm_shape shape{dtype, group_size, 1, std::ssize(row)};
  const rvvgemm_source floats{row.data(), RVVGEMM_TYPE_FP32, shape.k, nullptr, nullptr};
  std::pair<std::vector<Out>, float> result{std::vector<Out>(count, 0x55), -1};
  EXPECT_EQ(rvvgemm_quantize_weight(&shape, &floats, result.first.data(),
                                    static_cast<std::int64_t>(count), &result.second),
            RVVGEMM_OK);
  return result;
}

TEST(Quantizer, RoundsToNearestEven) {
  EXPECT_EQ(one_row<std::int8_t>(RVVGEMM_W8A8, 0, {-254, 1, 3, 5.2F}, 4),
            std::pair(std::vector<std::int8_t>{-127, 0, 2, 3}, 2.0F));
  EXPECT_EQ(one_row<std::uint8_t>(RVVGEMM_W4A8, -1, {3.5F, -1.25F, -3.5F}, 2),
            std::pair(std::vector<std::uint8_t>{0xe7, 0x09}, 0.5F));
  EXPECT_EQ(one_row<std::int8_t>(RVVGEMM_W8A8, 0, {0, 0}, 2),
            std::pair(std::vector<std::int8_t>{0, 0}, 0.0F));
  EXPECT_EQ(
      one_row<std::uint16_t>(RVVGEMM_FP16, 0, {2049, 2051, 65520, -0.0F, 0x1.8p-24F}, 5).first,
      (std::vector<std::uint16_t>{0x6800, 0x6802, 0x7c00, 0x8000, 0x0002}));
}

TEST(Quantizer, AnErrorWritesNothing) {
  std::vector<float> row(256, 1);
  row.back() = INFINITY;
  const rvvgemm_source floats{row.data(), RVVGEMM_TYPE_FP32, 256, nullptr, nullptr};
  std::vector<char> out(272, 'x');
  const auto status = [&](rvvgemm_dtype dtype, std::int64_t stride) {
    const rvvgemm_shape shape{dtype, 0, 1, 256};
    return rvvgemm_quantize_weight(&shape, &floats, out.data(), stride, nullptr);
  };
  EXPECT_EQ(status(RVVGEMM_Q8_0, 272), RVVGEMM_ERROR_NOT_FINITE);
  EXPECT_EQ(status(RVVGEMM_Q8_0, 271), RVVGEMM_ERROR_STRIDE);
  EXPECT_EQ(status(RVVGEMM_Q4_K, 272), RVVGEMM_ERROR_QUANTIZER);
  EXPECT_EQ(status(RVVGEMM_W8A8, 272), RVVGEMM_ERROR_NULL);
  EXPECT_EQ(out, std::vector<char>(272, 'x'));
}

}  // namespace
}  // namespace rvvtune::test
