// FP16 conversions that need Zvfh, and so are built apart.
#include "rvv/finish.h"
#include "rvv/quantize.h"
#include "rvv/routines.h"
#include "rvv/unpack.h"

namespace rvvgemm::rvv {

PrepareFn prepare_zvfh(Operand operand, bool quantized) {
  return prepare_from<Fp16>(operand, quantized);
}

void unpack_zvfh(const UnpackArgs& args) { unpack_floats<Fp16>(args); }

FinishFn finish_zvfh(bool integer_sums) { return finish_to<Fp16>(integer_sums); }

}  // namespace rvvgemm::rvv
