#include "trace/tracer.h"

#include "input/error.h"

namespace rvvtune {

struct BasicBlock {
  std::vector<Op> ops;  // those that do something
  Words words;
  Address start = 0;
  Address end = 0;
  std::uint32_t forgotten = 0;  // vector registers, after its last op
  bool is_atomic = false;       // its first instruction
  bool asks = false;
  bool jumps_indirectly = false;
  std::array<BasicBlock*, 2> next{};  // where it last went by falling through, and by jumping
};

namespace {

constexpr std::uint32_t kEcall = 0x73;
constexpr std::size_t kLongestBlock = 1024;
constexpr std::size_t kShortestLoopPath = 48;
constexpr std::size_t kLongestPath = 400;
constexpr std::size_t kBefore = 24;  // more than the longest latency hides
constexpr std::size_t kInstructionsARun = 1 << 16;

std::uint64_t mixed(std::uint64_t hash, std::uint64_t value) {
  hash = (hash ^ value) * 0x9e3779b97f4a7c15;
  return hash ^ hash >> 29;
}

bool sets_vector_type(std::uint32_t word) { return (word & 0x707f) == 0x7057; }

bool is_vector(std::uint32_t word) {
  const std::uint32_t major = word % 128;
  const bool accesses = major == opcode::kLoadFloat || major == opcode::kStoreFloat;
  return major == opcode::kVector || major == opcode::kCustom ||
         (accesses && bits_of(word, 14, 12) - 1 > 2);
}

Words words_in(const Thread::Blocks& blocks) {
  Words words;
  for (const BasicBlock* block : blocks.list) {
    words.insert(words.end(), block->words.begin(), block->words.end());
  }
  return words;
}

// False if the block ends with it, or before it.
bool add_instruction(BasicBlock& block, const Process& process) {
  constexpr std::uint32_t kConditionalStore = 3;
  const std::uint32_t half = process.read<std::uint16_t>(block.end);
  const bool is_short = half % 4 != 3;
  const std::uint32_t stored = is_short ? half : process.read<std::uint32_t>(block.end);
  const std::uint32_t word = is_short ? expanded(half) : stored;
  const std::uint32_t major = word % 128;
  if (major == opcode::kAtomic && word >> 27 != kConditionalStore) {
    if (!block.words.empty()) {
      return false;
    }
    block.is_atomic = true;
  }
  const Address pc = std::exchange(block.end, block.end + (is_short ? 2 : 4));
  if (word == kEcall) {
    block.asks = true;
    return false;
  }
  const auto field = [word](int lowest) { return static_cast<std::uint8_t>(word >> lowest & 31); };
  Op op{.word = word,
        .place = static_cast<std::uint16_t>(block.words.size()),
        .rd = field(7),
        .rs1 = field(15),
        .rs2 = field(20)};
  if (!decode_integer(op, pc) && !decode_float(op) && !decode_vector(op)) {
    op.run = [](Hart& h, const Op& unknown) {
      throw InputError("the simulator cannot run the instruction {:#x}, shortly before {:#x}",
                       unknown.word, h.pc);
    };
    op.word = stored;
    block.ops.push_back(op);
    return false;
  }
  block.words.push_back(stored);
  if (op.run != nullptr) {
    const bool reads_vectors = is_vector(word) && !sets_vector_type(word);
    op.forgotten = reads_vectors ? std::exchange(block.forgotten, 0) : 0;
    block.ops.push_back(op);
  } else if (is_vector(word)) {
    block.forgotten |= 1U << op.rd;
  }
  block.jumps_indirectly = major == opcode::kJalr;
  return major != opcode::kBranch && major != opcode::kJal && major != opcode::kJalr &&
         block.words.size() < kLongestBlock;
}

}  // namespace

void Thread::begin(const ThreadStart& start) {
  hart.pc = start.pc;
  hart.x[Hart::kSp] = start.stack;
  hart.x[Hart::kTp] = start.thread_pointer;
}

Tracer::Tracer(const Process& process) : process_(process) {}
Tracer::~Tracer() = default;

BasicBlock& Tracer::block_at(Address pc) {
  std::unique_ptr<BasicBlock>& block = blocks_[pc];
  if (!block) {
    block =
        std::make_unique<BasicBlock>(BasicBlock{.ops = {}, .words = {}, .start = pc, .end = pc});
    while (add_instruction(*block, process_)) {
    }
  }
  return *block;
}

Path& Tracer::add_path(const Thread& thread) {
  constexpr std::uint32_t kVsetvli = 0x57057;  // with no result, and its length in a0
  const Words last = words_in(thread.last_path);
  const auto kept = last.end() - static_cast<std::ptrdiff_t>(std::min(last.size(), kBefore));
  const auto setting = std::find_if(std::reverse_iterator(kept), last.rend(), sets_vector_type);
  Path& path = paths_.emplace_back();
  path.before = {setting != last.rend()
                     ? *setting
                     : kVsetvli | static_cast<std::uint32_t>(thread.last_path.vtype) << 20};
  path.before.insert(path.before.end(), kept, last.end());
  path.words = words_in(thread.path);
  path.cost.part = thread.part;
  path.cost.instructions = static_cast<double>(path.words.size());
  path.cost.vector_instructions = static_cast<double>(std::ranges::count_if(path.words, is_vector));
  return path;
}

void Tracer::end_path(Thread& thread, bool traced) {
  Hart& hart = thread.hart;
  if (hart.path_length == 0) {
    return;
  }
  if (traced) {
    const std::uint64_t hash =
        mixed(mixed(thread.last_path.hash, thread.last_path.vtype), thread.path.hash + thread.part);
    auto& [known, path] = recent_paths_[hash % recent_paths_.size()];
    if (std::exchange(known, hash) != hash) {
      Path*& found = paths_by_hash_[hash];
      path = found = found != nullptr ? found : &add_path(thread);
    }
    ++path->runs;
    thread.trace.steps.push_back({&path->cost, hart.accesses.size()});
  }
  std::swap(thread.last_path, thread.path);
  thread.path.list.clear();
  thread.path.hash = 0;
  thread.path.vtype = hart.vtype;
  hart.path_length = 0;
}

std::size_t Tracer::run(Thread& thread, bool traced) {
  Hart& hart = thread.hart;
  thread.trace.steps.clear();
  hart.accesses = std::move(thread.trace.accesses);
  hart.accesses.clear();
  std::size_t count = 0;
  for (BasicBlock* block = &block_at(hart.pc);;) {
    hart.pc = block->end;
    for (const Op& op : block->ops) {
      op.run(hart, op);
    }
    hart.known &= ~block->forgotten;
    hart.path_length += static_cast<std::uint32_t>(block->words.size());
    count += block->words.size();
    thread.path.list.push_back(block);
    thread.path.hash = mixed(thread.path.hash, block->start);
    thread.asks = block->asks;

    const BasicBlock& last = *block;
    BasicBlock*& next = block->next[hart.pc != block->end ? 1 : 0];
    block = next = next != nullptr && next->start == hart.pc ? next : &block_at(hart.pc);
    const bool stops = last.asks || block->is_atomic;
    if (stops || last.jumps_indirectly || hart.path_length >= kLongestPath ||
        (hart.pc < last.end && hart.path_length >= kShortestLoopPath)) {
      end_path(thread, traced);
      if (last.jumps_indirectly && thread.part != 0) {
        thread.part = hart.pc == thread.part_ends_at ? 0 : thread.part;
      } else if (last.jumps_indirectly && parts_.contains(hart.pc)) {
        thread.part = parts_[hart.pc];
        thread.part_ends_at = hart.x[Hart::kRa];
      }
      if (stops || count >= kInstructionsARun) {
        break;
      }
    }
  }
  thread.trace.accesses = std::move(hart.accesses);
  if (!traced) {
    hart.recent = {};
  }
  return count;
}

}  // namespace rvvtune
