// The buffers for timing one weight, and the timing of a single call on them.
#pragma once

#include <functional>
#include <vector>

#include "machine/counters.h"
#include "machine/identity.h"
#include "machine/team.h"
#include "measure/config.h"
#include "measure/ring.h"
#include "measure/yardstick.h"
#include "workload/products.h"

namespace rvvtune {

// The largest that a rig's calls will be.
struct RigSize {
  // For the problem with the most rows, and the widest block_n.
  RigSize(const Problem& largest, int block_n, std::size_t rotation_bytes);

  Problem problem;
  std::size_t rotation;  // bytes of weights to go through before one comes again
  std::size_t data_bytes;
  std::size_t scales_bytes;
  std::size_t scales_rotation;
  int operand_sets;

  [[nodiscard]] double total_bytes() const;
};

RigSize rig_size_on(const Machine& machine, const Problem& problem, int block_n);

class Rig {
 public:
  Rig(const RigSize& size, Team& team);

  // `problem` may have fewer rows, channels or values of k than the rig's. With `counters`, the
  // caller's thread is counted meanwhile.
  double time_call(const Problem& problem, const Config& config, Counters* counters = nullptr);

  // Runs `calls` calls under the counters, and starts and stops these as seldom as it can. A thread
  // does its part of one stage for all the calls at once, so it never waits while it is counted.
  void count_calls(const Problem& problem, const Config& config, std::size_t calls,
                   Counters& counters);

  // Times other code, which is given a call and unpacked weights.
  using Foreign = std::function<void(const rvvgemm_call&, const void* weights)>;
  double time_foreign(const Problem& problem, int threads, const Foreign& run);

  // One reading, on the threads and the weights that time_call would use.
  Yardstick read_yardstick(const Target& target, const Problem& problem, const Config& config);

 private:
  // Buffers that alias in a cache can slow every call of a launch, so calls take turns on several.
  struct Buffers {
    CallOperands inputs;
    std::vector<std::byte> y;
    std::vector<std::byte> workspace;
  };

  ProductList next_products(const Problem& problem, const Config& config);
  Buffers& next_buffers() { return buffers_[turn_++ % buffers_.size()]; }
  rvvgemm_call next_call(const Problem& problem, const ProductList& products,
                         const rvvgemm_schedule& schedule);
  static void warm(const Buffers& buffers, const Problem& problem);

  Team& team_;
  Ring data_;
  Ring scales_;
  std::vector<std::int32_t> permutation_;
  std::vector<Buffers> buffers_;
  std::size_t turn_ = 0;
};

}  // namespace rvvtune
