#include <gtest/gtest.h>

#include "rvvgemm.h"

// Otherwise this program would only test the library's own formats again.
TEST(Gguf, TheListIsThatOfTheToys) {
  EXPECT_STREQ(rvvgemm_dtype_name(RVVGEMM_Q4_0), "mxfp4");
  EXPECT_STREQ(rvvgemm_dtype_name(RVVGEMM_Q8_0), "iq4_nl");
}
