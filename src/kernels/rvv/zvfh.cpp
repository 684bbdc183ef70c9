// FP16 conversions that need Zvfh, and so are built apart.
#include "rvv/finish.h"
#include "rvv/prepare.h"
#include "rvv/routines.h"
#include "rvv/unpack.h"

namespace rvvgemm::rvv {
namespace {

void prepare_f16(const PrepareArgs& given) {
  const PrepareArgs args = given;
  convert_row<Fp16, std::uint16_t>(args, [](auto bits, size_t /*vl*/) RVV_LAMBDA { return bits; });
}

}  // namespace

PrepareFn prepare_zvfh(Operand operand, bool quantized) {
  return operand == Operand::f16 ? prepare_f16 : prepare_from<Fp16>(operand, quantized);
}

void unpack_zvfh(const UnpackArgs& args) { unpack_floats<Fp16>(args); }

FinishFn finish_zvfh(bool integer_sums) { return finish_to<Fp16>(integer_sums); }

}  // namespace rvvgemm::rvv
