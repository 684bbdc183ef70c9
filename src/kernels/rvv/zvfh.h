// FP16 conversions that need Zvfh, and so are built apart.
#pragma once

#include "routines.h"

namespace rvvgemm::rvv {

PrepareFn prepare_zvfh(Operand operand, bool quantized);
UnpackFn unpack_zvfh();
FinishFn finish_zvfh(bool integer_sums);

}  // namespace rvvgemm::rvv
