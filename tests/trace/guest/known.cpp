// A riscv64 program for the tracer's tests. It runs under QEMU too, where a request does nothing.
#include <omp.h>

#include <array>
#include <atomic>
#include <cstdio>
#include <set>
#include <string>

#include "simulate/guest/asking.h"

namespace rvvtune {
namespace {

using U = std::uint64_t;

constexpr std::array<U, 12> kIntegers{0,          1,          31,         64,
                                      0x8f,       0x7fffffff, 0x80000000, 0xfedcba98,
                                      U{1} << 63, ~U{0},      ~U{6},      0x0123456789abcdef};
constexpr std::array kReals{0.0, -0.0, 1.0, -2.5, 3.5, 0.375, 1000.25, -3e9, 5e9};

// A hash of what `code` gives for all pairs of operands. It has them in a0 and a1, and as doubles
// in fa0 and fa1. It may use the 16 bytes at a2, and leaves its result in a0.
#define SHOW(code)                                                                         \
  show(code, [](U a, U b, double x, double y) {                                            \
    std::array<U, 2> memory{b * 3, a * 5};                                                 \
    register U a0 asm("a0") = a;                                                           \
    register U a1 asm("a1") = b;                                                           \
    register U* a2 asm("a2") = memory.data();                                              \
    register double fa0 asm("fa0") = x;                                                    \
    register double fa1 asm("fa1") = y;                                                    \
    asm volatile("" code : "+r"(a0), "+r"(a1), "+f"(fa0), "+f"(fa1) : "r"(a2) : "memory"); \
    return a0 + 7 * memory[0] + 11 * memory[1];                                            \
  })

void show(const char* code, U (*run)(U, U, double, double)) {
  U hash = 0;
  for (std::size_t i = 0; i < kIntegers.size(); ++i) {
    for (std::size_t j = 0; j < kIntegers.size(); ++j) {
      const U result =
          run(kIntegers[i], kIntegers[j], kReals[i % kReals.size()], kReals[2 + j % 7]);
      hash = (hash ^ hash >> 31 ^ result) * 0x9e3779b97f4a7c15;
    }
  }
  std::printf("%s: %lx\n", code, hash);
}

// clang-format off
#define R(name) SHOW(#name " a0, a0, a1")
#define I(name) SHOW(#name " a0, a0, 13"); SHOW(#name " a0, a1, 29")
#define UNARY(name) SHOW(#name " a0, a1")
#define BRANCH(name) SHOW(#name " a0, a1, 1f; li a0, 5; 1:")
#define AT(name) SHOW(#name " a0, 8(a2)")
#define ATOMIC(name) SHOW(#name ".w a0, a1, (a2)"); SHOW(#name ".d a0, a1, (a2)")
#define SINGLES "fcvt.s.d fa0, fa0; fcvt.s.d fa1, fa1; "
#define F(name, more) SHOW(#name ".d fa0, fa0, fa1" more "; fmv.x.d a0, fa0"); \
                      SHOW(SINGLES #name ".s fa0, fa0, fa1" more "; fmv.x.w a0, fa0")
#define CONVERT(kind) SHOW("fcvt." #kind ".d a0, fa0, rtz"); SHOW(SINGLES "fcvt." #kind ".s a0, fa0, rne"); \
                      SHOW("fcvt." #kind ".d a0, fa0, rmm"); SHOW("fcvt.d." #kind " fa0, a0; fmv.x.d a0, fa0")

void on_registers() {
  R(add); R(sub); R(sll); R(slt); R(sltu); R(xor); R(srl); R(sra); R(or); R(and);
  R(addw); R(subw); R(sllw); R(srlw); R(sraw);
  R(mul); R(mulh); R(mulhsu); R(mulhu); R(mulw); R(div); R(divu); R(rem); R(remu); R(divw); R(divuw); R(remw); R(remuw);
  R(sh1add); R(sh2add); R(sh3add); R(add.uw); R(sh1add.uw); R(sh2add.uw); R(sh3add.uw);
  R(andn); R(orn); R(xnor); R(min); R(minu); R(max); R(maxu); R(ror); R(rol); R(bset); R(bclr); R(binv); R(bext);
}

void on_constants() {
  I(addi); I(slti); I(sltiu); I(xori); I(ori); I(andi); I(addiw); I(slli); I(srli); I(srai);
  I(slliw); I(srliw); I(sraiw); I(slli.uw); I(rori); I(bseti); I(bclri); I(binvi); I(bexti);
  SHOW("addi a0, a0, -32"); SHOW("addi a0, a1, -2048"); SHOW("srai a0, a0, 61"); SHOW("lui a0, 0xfffe1"); SHOW("lui a0, 0x80001");
  UNARY(clz); UNARY(ctz); UNARY(cpop); UNARY(clzw); UNARY(ctzw); UNARY(cpopw);
  UNARY(sext.b); UNARY(sext.h); UNARY(zext.h); UNARY(rev8); UNARY(mv);
}

void on_memory() {
  BRANCH(beq); BRANCH(bne); BRANCH(blt); BRANCH(bge); BRANCH(bltu); BRANCH(bgeu);
  AT(lb); AT(lbu); AT(lh); AT(lhu); AT(lw); AT(lwu); AT(ld); AT(sb); AT(sh); AT(sw); AT(sd);
  ATOMIC(amoswap); ATOMIC(amoadd); ATOMIC(amoxor); ATOMIC(amoand); ATOMIC(amoor);
  ATOMIC(amomin); ATOMIC(amomax); ATOMIC(amominu); ATOMIC(amomaxu);
  SHOW("lr.w a0, (a2); sc.w a1, a1, (a2); add a0, a0, a1");
}

void on_floats_and_vectors() {
  F(fadd, ""); F(fsub, ""); F(fmul, ""); F(fdiv, ""); F(fmin, ""); F(fmax, ""); F(fsgnj, ""); F(fsgnjn, ""); F(fsgnjx, "");
  F(fmadd, ", fa1"); F(fmsub, ", fa1");
  SHOW("feq.d a0, fa0, fa1"); SHOW("flt.d a0, fa0, fa1"); SHOW("fle.d a0, fa0, fa1"); SHOW("fclass.d a0, fa0");
  CONVERT(w); CONVERT(wu); CONVERT(l); CONVERT(lu);
  SHOW("fsd fa0, 8(a2); flw fa1, 12(a2); fsw fa1, 0(a2)");
  SHOW("andi a0, a0, 255; vsetvli a0, a0, e16, m1, ta, ma; csrr a1, vlenb; add a0, a0, a1");
  SHOW("vsetivli x0, 2, e64, m1, ta, ma; vle64.v v1, (a2); vadd.vx v1, v1, a1; vsll.vi v1, v1, 3; vse64.v v1, (a2)");
  SHOW("vsetivli x0, 2, e64, m1, ta, ma; vid.v v1; vmul.vx v1, v1, a1; vslidedown.vi v2, v1, 1; vmv.x.s a0, v2");
}
// clang-format on

// `code` runs between two requests, with its address in %0. It must touch `count` runs of `bytes`,
// `stride` apart. Their lines are worked out a byte at a time, and printed.
#define TOUCH(code, kind, ...)                                                                 \
  touch([](const char* at) { asm volatile("" code ::"r"(at)                                    \
                                          : "t0", "t1", "ft0", "memory"); }, \
        kind, __VA_ARGS__)
#define VL(count, type) "li t0, " #count "; vsetvli x0, t0, " type ", ta, ma; "

void touch(void (*run)(const char*), const char* kind, long offset, long bytes, long count = 1,
           long stride = 0) {
  constexpr std::size_t kBytes = 1 << 14;
  char* const memory = zeros<char>(kBytes);
  ask(Service::start, address_of(memory), kBytes);
  run(memory + offset);
  ask(Service::stop);
  std::set<std::string> lines;
  for (long i = 0; i < count * bytes; ++i) {
    lines.insert(kind + std::to_string((offset + i / bytes * stride + i % bytes) / 64));
  }
  for (const std::string& line : lines) {
    std::printf("%s ", line.c_str());
  }
  std::printf("\n");
}

void access() {
  TOUCH("ld t0, 0(%0)", "load", 8, 8);
  TOUCH("flw ft0, 0(%0)", "load", 128, 4);
  TOUCH("sd x0, 0(%0)", "strided", 56, 8);
  TOUCH(VL(32, "e8, m1") "vle8.v v8, (%0)", "load", 33, 32);
  TOUCH(VL(999, "e32, m8") "vle32.v v8, (%0)", "load", 4000, 256);
  TOUCH(VL(64, "e32, m8") "vle8.v v8, (%0)", "load", 64, 64);
  TOUCH(VL(17, "e32, m8") "vse32.v v8, (%0)", "store", 0, 68);
  TOUCH(VL(0, "e8, m1") "vle8.v v8, (%0)", "load", 0, 0);
  TOUCH(VL(16, "e32, m2") "li t1, 1000; vlse32.v v8, (%0), t1", "load", 0, 4, 16, 1000);
  TOUCH(VL(32, "e16, m2") "li t1, -24; vsse16.v v8, (%0), t1", "strided", 900, 2, 32, -24);
  TOUCH("vl8re32.v v8, (%0)", "load", 8100, 256);
  TOUCH("vs4r.v v8, (%0)", "store", 128, 128);
  TOUCH(VL(32, "e8, m1") "vlseg4e8.v v8, (%0)", "load", 16, 128);
  TOUCH(VL(8, "e32, m1") "vid.v v4; vsll.vi v4, v4, 7; vluxei32.v v8, (%0), v4", "load", 0, 4, 8,
        128);
  TOUCH("prefetch.r 0(%0)", "hint", 2016, 1);
}

// The second thread takes three times as long for an item.
void share() {
  std::atomic<int> next = 0;
  std::array<int, 2> taken{};
  ask(Service::start);
#pragma omp parallel num_threads(2)
  for (const int own = omp_get_thread_num(); next++ < 400; ++taken[own == 0 ? 0 : 1]) {
    for (int step = 0; step < (own == 0 ? 1000 : 3000); ++step) {
      asm volatile("nop");
    }
  }
  std::printf("%d", taken[0]);
}

}  // namespace
}  // namespace rvvtune

int main(int /*count*/, char** words) {
  using namespace rvvtune;
  const std::string job = words[1];
  if (job == "compute") {
    on_registers();
    on_constants();
    on_memory();
    on_floats_and_vectors();
  } else if (job == "access") {
    access();
  } else if (job == "share") {
    share();
  } else {
    static_cast<void>(*std::bit_cast<const volatile char*>(std::stol(job)));
  }
  static_cast<void>(std::fflush(stdout));
  ask(Service::stop, 1);
}
