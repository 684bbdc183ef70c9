// The loop over k that every RVV tile runs.
//
// The X60 issues in order, so a load must start well before its use. While a step's products run,
// the loop loads the weights and scalars of the next step. The order of the statements is the
// schedule, and the build keeps the compiler from changing it.
//
// An `Op` gives the instructions of one loop of loops.h:
//   kLoop, kPipelined
//   Scalar, Loaded                  an activation, and the Vector of weights as loaded
//   load(at, vl)                    one packed row
//   widen(weights, vl)              to what `mac` takes
//   mac(sums, scalar, weights, vl)
// With two values of k in a step it has `load_pair`, `mac_pair` and its own pipelined `step`
// instead. With activations in place, it has `activation(pointer, k)`.
//
// Vectors cannot be members or array elements, so the sums travel as a parameter pack.
#pragma once

#include <cstddef>
#include <utility>

#include "rvv/loops.h"
#include "rvv/prefetch.h"
#include "rvv/vector.h"

namespace rvvgemm::rvv {

// The packed row that a step starts at.
struct WeightRow {
  const std::byte* at;
  size_t stride;
  size_t twin_offset;
};

template <class Op, int Unroll, class RowSequence>
class KLoop;

template <class Op, int Unroll, size_t... Row>
class KLoop<Op, Unroll, std::index_sequence<Row...>> {
  using Scalar = typename Op::Scalar;
  using Weights = typename Op::Loaded::Type;
  static constexpr size_t kRows = sizeof...(Row);
  static constexpr size_t kDepth = Op::kLoop.kr;
  static constexpr size_t kIteration = kDepth * Unroll;
  static constexpr size_t kCell = Op::kLoop.cell_elements(Unroll);
  static constexpr bool kInPlace = Op::kLoop.operand == Operand::in_place;
  // Two buffers of weights take turns, which needs two steps in an iteration.
  static constexpr bool kPipelined = Op::kPipelined && Unroll > 1;

 public:
  RVV_INLINE KLoop(const TileArgs& args, size_t vl)
      : x_{(args.x + (kInPlace ? Row * args.x_stride : 0))...},
        w_{args.w, args.w_stride, args.twin_offset},
        prefetcher_(args.prefetch),
        vl_(vl) {}

  // Adds `k` values of k, from the weights at `w`, to the sums. It calls flush(sums...) after the
  // last, and after every `Chunk` of them unless that is 0.
  template <size_t Chunk, class Flush, class... Sums>
  RVV_INLINE void run(const std::byte* w, size_t k, bool look_ahead, const Flush& flush,
                      Sums&... sums) {
    w_.at = w;
    const size_t spare = kPipelined && !look_ahead ? least(k, Op::kStepsAhead * kDepth) : 0;
    constexpr size_t kUnit = Chunk == 0 ? kIteration : Chunk;
    size_t units = (k - spare) / kUnit;
    const size_t rest = k - units * kUnit;
    Weights even = Op::Loaded::undefined();
    Weights odd = Op::Loaded::undefined();
    Weights ahead = Op::Loaded::undefined();
    if (units != 0) {
      if constexpr (kPipelined) {
        load_step(even, odd);
        load_scalars<0>(std::make_index_sequence<kDepth>{});
        next_row();
        if constexpr (Op::kStepsAhead == 2) {
          ahead = Op::load(w_, vl_);
          next_row();
        }
      }
      if constexpr (Chunk == 0) {
        iterate(units, even, odd, ahead, sums...);
      } else {
        do {
          iterate(Chunk / kIteration, even, odd, ahead, sums...);
          flush(sums...);
        } while (--units != 0);
      }
      w_.at -= kPipelined ? Op::kStepsAhead * Op::kRowsPerStep * w_.stride : 0;
    }
    if constexpr (Chunk == 0) {
      finish(rest, even, odd, sums...);
      flush(sums...);
    } else {
      // Without a look-ahead the rest may be a whole chunk and a little more.
      for (size_t left = rest; left != 0; left -= least(left, Chunk)) {
        finish(least(left, Chunk), even, odd, sums...);
        x_[0] += Chunk * kRows * sizeof(Scalar);
        flush(sums...);
      }
    }
  }

  // ---- For an Op's own `step` ----

  [[nodiscard]] RVV_INLINE const WeightRow& row() const { return w_; }
  [[nodiscard]] RVV_INLINE size_t vl() const { return vl_; }

  RVV_INLINE void next_row() { w_.at += Op::kRowsPerStep * w_.stride; }

  // Row R's activation at K in this iteration.
  template <size_t R, size_t K>
  [[nodiscard]] RVV_INLINE Scalar scalar() const {
    return scalars_[R][K % kDepth];
  }

  // Replaces it with the next step's.
  template <size_t R, size_t K>
  RVV_INLINE void refill() {
    scalars_[R][K % kDepth] = activation(R, K + kDepth);
  }

  template <size_t K, class V, class... Sums>
  RVV_INLINE void mac_rows(V weights, Sums&... sums) {
    ((sums = Op::mac(sums, scalar<Row, K>(), weights, vl_), refill<Row, K>()), ...);
  }

 private:
  [[nodiscard]] RVV_INLINE Scalar activation(size_t row, size_t k) const {
    if constexpr (kInPlace) {
      return Op::activation(x_[row], k);
    } else {
      return reinterpret_cast<const Scalar*>(x_[0])[(k / kCell * kRows + row) * kCell + k % kCell];
    }
  }

  template <size_t K, size_t... Part>
  RVV_INLINE void load_scalars(std::index_sequence<Part...> /*parts*/) {
    const auto of_row = [this](size_t row) RVV_LAMBDA {
      ((scalars_[row][Part] = activation(row, K + Part)), ...);
    };
    (of_row(Row), ...);
  }

  RVV_INLINE void load_step(Weights& even, Weights& odd) const {
    if constexpr (Op::kTwin) {
      even = Op::reload(even, w_, vl_);
    } else if constexpr (kDepth == 1) {
      even = Op::load(w_, vl_);
    } else {
      Op::load_pair(w_, even, odd, vl_);
    }
  }

  template <class Load>
  [[nodiscard]] RVV_INLINE auto widen(Weights weights, const Load& load_next) const {
    if constexpr (Op::kWidensInTwo && kRows == 1) {
      return Op::widen(weights, vl_, load_next);
    } else {
      const auto widened = Op::widen(weights, vl_);
      load_next();
      return widened;
    }
  }

  template <class... Sums>
  RVV_INLINE void iterate(size_t count, Weights& even, Weights& odd, Weights& ahead,
                          Sums&... sums) {
    constexpr size_t kXStep = kIteration * (kInPlace ? Op::kXBytes : kRows * sizeof(Scalar));
    const std::byte* const end = x_[0] + count * kXStep;
    do {
      prefetcher_.burst(Op::kTwin ? w_.twin_offset : 0);
      steps(std::make_index_sequence<Unroll>{}, even, odd, ahead, sums...);
      ((x_[Row] += kXStep), ...);
    } while (x_[0] != end);
  }

  template <size_t... Step, class... Sums>
  RVV_INLINE void steps(std::index_sequence<Step...> /*steps*/, Weights& even, Weights& odd,
                        Weights& ahead, Sums&... sums) {
    (step<Step * kDepth>(even, odd, ahead, sums...), ...);
  }

  template <size_t K, class... Sums>
  RVV_INLINE void step(Weights& even, Weights& odd, Weights& ahead, Sums&... sums) {
    if constexpr (!kPipelined) {
      load_scalars<K>(std::make_index_sequence<kDepth>{});
      plain_step(even, odd, sums...);
    } else if constexpr (kDepth == 2) {
      Op::template step<K>(*this, even, odd, ahead, sums...);
    } else {
      // The two buffers take turns.
      Weights& current = K % 2 == 0 ? even : odd;
      Weights& next = K % 2 == 0 ? odd : even;
      const auto weights = widen(current, [&]() RVV_LAMBDA { load_step(next, current); });
      if constexpr (kRows == 1) {
        // Scalar work after the one long product would wait for it.
        const Scalar value = scalar<0, K>();
        refill<0, K>();
        next_row();
        ((sums = Op::mac(sums, value, weights, vl_)), ...);
      } else {
        ((sums = Op::mac(sums, scalars_[Row][0], weights, vl_), refill<Row, K>(),
          Row == 0 ? next_row() : void()),
         ...);
      }
    }
  }

  // One step that loads its own weights, on the scalars in hand.
  template <class... Sums>
  RVV_INLINE void plain_step(Weights& even, Weights& odd, Sums&... sums) {
    load_step(even, odd);
    next_row();
    if constexpr (kDepth == 1) {
      const auto weights = Op::widen(even, vl_);
      ((sums = Op::mac(sums, scalars_[Row][0], weights, vl_)), ...);
    } else {
      ((sums = Op::mac_pair(sums, scalars_[Row], even, odd, vl_)), ...);
    }
  }

  // The last `count` values of k: no whole iteration or chunk, or one with no step after it.
  template <class... Sums>
  RVV_INLINE void finish(size_t count, Weights& even, Weights& odd, Sums&... sums) {
#pragma GCC unroll 1
    for (size_t k = 0; k < count; k += kDepth) {
      ((scalars_[Row][0] = activation(Row, k)), ...);
      if constexpr (kDepth == 2) {
        const bool whole = k + 1 < count;
        ((scalars_[Row][1] = whole ? activation(Row, k + 1) : 0), ...);
        w_.stride = whole ? w_.stride : 0;  // the last row stands in for the one after it
      }
      plain_step(even, odd, sums...);
    }
  }

  // NOLINTBEGIN(modernize-avoid-c-arrays): std::array's members could leak, as std::min could.
  const std::byte* x_[kRows];  // packed activations need only the first
  Scalar scalars_[kRows][kDepth]{};
  // NOLINTEND(modernize-avoid-c-arrays)
  WeightRow w_;
  Prefetcher prefetcher_;
  size_t vl_;
};

// What most Ops leave unsaid.
template <const Loop& L, class ScalarType>
struct OpBase {
  using Scalar = ScalarType;
  static constexpr const Loop& kLoop = L;
  static constexpr bool kPipelined = true;
  static constexpr bool kTwin = false;
  static constexpr bool kWidensInTwo = false;
  static constexpr size_t kRowsPerStep = 1;
  static constexpr size_t kStepsAhead = 1;  // never more than two packed rows
  static constexpr size_t kXBytes = sizeof(Scalar);

  template <class V>
  RVV_INLINE static V widen(V weights, size_t /*vl*/) {
    return weights;
  }
};

}  // namespace rvvgemm::rvv
