// What the abbreviations in the tool's tables mean.
#include <algorithm>
#include <array>
#include <cstdint>

#include "report/document.h"

namespace rvvtune {
namespace {

enum class In : std::uint8_t { heading, any_cell };

struct Term {
  const char* sign;
  In where;
  const char* meaning;
};

constexpr std::array kTerms{
    Term{"M", In::heading,
         "M, N, K: the rows of activations (tokens), the output channels and the input channels."},
    Term{" each)", In::any_cell,
         "64 (4 each): 64 tokens, of which each expert that any of them chose gets 4 on average."},
    Term{"+-", In::any_cell, "+-: half the width of the median's 95% interval."},
    Term{"range", In::heading, "range: where a real board's figure is likely to lie."},
    Term{"GB/s", In::heading,
         "GB/s: the bytes of the weight, X and Y, each counted once, over the time."},
    Term{"vs sglang", In::heading, "vs sglang: the speed-up over SGLang's kernel."},
    Term{"vs default", In::heading, "vs default: the speed-up over our untuned choice."},
    Term{"vs ggml", In::heading, "vs ggml: the speed-up over llama.cpp's own fastest kernel."},
    Term{"t)", In::any_cell, "(8t): that baseline ran on 8 threads."},
    Term{"of roof", In::heading,
         "of roof: the share reached of the nearer limit, which is the multipliers' or memory's."},
    Term{"compute", In::heading,
         "compute, memory: the modelled time of the instructions, and what loads and stores add."},
    Term{"packing", In::heading, "packing: the time to rearrange the weights, once at load."},
    Term{"v_u", In::any_cell,
         "6x4v_u8: a tile of 6 rows by 4 vector registers (LMUL 4), with its loop unrolled 8 "
         "times."},
    Term{"user_", In::any_cell,
         "user_: your own tile. Its name ends in u1 however you unroll its loop."},
    Term{"tile", In::heading, "tile: 6x4v is 6 rows by 4 vector registers (LMUL 4)."},
    Term{"lmul", In::heading, "lmul: the vector registers that hold one row of a tile's sums."},
    Term{"block_n", In::heading, "block_n: the output channels in one panel of the packed weight."},
    Term{"mb", In::heading, "mb: the rows that share one pass over the weights."},
    Term{"kb", In::heading,
         "kb: the input channels that a tile goes through before it stores its sums."},
    Term{"prefetch", In::heading,
         "prefetch: how many packed rows ahead the weights are requested; 0 is off."},
    Term{" spread", In::any_cell, "spread: the threads take one core of each L2 cache in turn."},
    Term{"interval", In::heading,
         "change, interval: the change in time, where less is faster, and how far it may be off."},
    Term{"resolves", In::heading,
         "resolves: the least loss of time that would have been found slower."},
    Term{"instructions", In::heading,
         "instructions: the change in their modelled cost alone, which has no scatter."},
    Term{"machine", In::heading,
         "machine: the change in the machine's own speed, which the change leaves out."},
    Term{"IPC", In::heading,
         "IPC, MAC/cycle: instructions, and multiply-adds, for each cycle of all threads."},
    Term{"L1 reads", In::heading,
         "L1 reads, DRAM reads, DRAM writes: the modelled bytes into L1, and from and to memory."},
    Term{"tok/s", In::heading, "tok/s: tokens a second."},
    Term{"rest", In::heading,
         "rest: the share of our time that is estimated: attention, norms, RoPE and activations."},
    Term{"bus allows", In::heading,
         "bus allows: the most tokens a second in decode, if reading the weights were all."},
    Term{"pass over sum", In::heading,
         "pass over sum: the whole pass's time over the sum of its kernels timed alone."},
    Term{"error/tolerance", In::heading,
         "error/tolerance: the worst error against FP64, over the most that is allowed."},
    Term{"quantising X loses", In::heading,
         "loses: the RMS of what quantising changes, over that of the original; X is the "
         "activations and W the weights."},
};

}  // namespace

std::vector<std::string> Document::legend() const {
  std::vector<std::string> legend;
  for (const Term& term : kTerms) {
    if (std::ranges::any_of(blocks_, [&term](const Block& block) {
          return term.where == In::heading ? block.table.has_heading(term.sign)
                                           : block.table.mentions(term.sign);
        })) {
      legend.emplace_back(term.meaning);
    }
  }
  return legend;
}

}  // namespace rvvtune
