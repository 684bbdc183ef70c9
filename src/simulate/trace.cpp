#include "simulate/trace.h"

#include <bit>
#include <charconv>
#include <unordered_map>

#include "emulate/emulator.h"
#include "input/error.h"
#include "input/file.h"
#include "machine/subprocess.h"

namespace rvvtune {
namespace {

// The word at `index`, among those that blanks part.
std::string_view word_at(std::string_view line, int index) {
  for (;; --index) {
    line.remove_prefix(std::min(line.find_first_not_of(' '), line.size()));
    const std::string_view word = line.substr(0, line.find(' '));
    if (index == 0) {
      return word;
    }
    line.remove_prefix(word.size());
  }
}

// rvvgemm::rvv and rvvgemm::user, mangled.
bool in_back_end(std::string_view symbol) {
  return symbol.find("7rvvgemm3rvv") != std::string_view::npos ||
         symbol.find("7rvvgemm4user") != std::string_view::npos;
}

std::uint64_t hexadecimal(std::string_view text) {
  std::uint64_t value = 0;
  std::from_chars(text.data(), text.data() + text.size(), value, 16);
  return value;
}

struct Translation {
  Trace words;
  std::uint64_t start = 0;
  std::uint64_t end = 0;
};

}  // namespace

std::string probe_text(const Probe& probe) {
  return fmt::to_string(fmt::join(std::bit_cast<ProbeWords>(probe), " "));
}

// QEMU lists a block as it translates it, in lines of "0xADDRESS: WORD ...". Each time it runs one,
// it writes "Trace 0: HOST_ADDRESS [...] SYMBOL". An emulated instruction ends its block, and until
// the next instruction the emulator runs.
std::vector<Trace> read_traces(std::string_view log, std::span<const Probe> probes) {
  std::unordered_map<std::string_view, Translation> blocks;
  Translation translated;
  std::uint64_t resumes_at = 0;
  std::vector<Trace> traces;
  enum class State : std::uint8_t { outside, inside, leaving } state = State::outside;
  while (!log.empty()) {
    const std::string_view line = log.substr(0, log.find('\n'));
    log.remove_prefix(std::min(log.size(), line.size() + 1));
    if (line.starts_with("0x")) {
      const std::string_view word = word_at(line, 1);
      const std::uint64_t address = hexadecimal(line.substr(2));
      translated.start = translated.words.empty() ? address : translated.start;
      translated.end = address + word.size() / 2;
      translated.words.push_back(static_cast<std::uint32_t>(hexadecimal(word)));
    }
    if (!line.starts_with("Trace ")) {
      continue;
    }
    const std::string_view host = word_at(line, 2);
    const std::string_view symbol = word_at(line, 4);
    Translation& block = blocks[host];
    if (!translated.words.empty()) {
      block = std::exchange(translated, {});
    }
    if (resumes_at != 0 && block.start != resumes_at) {
      continue;
    }
    resumes_at =
        !block.words.empty() && is_emulated_instruction(block.words.back()) ? block.end : 0;
    if (symbol.find(kProbeEndSymbol) != std::string_view::npos) {
      state = State::leaving;
    } else if (symbol.find(kProbeStartSymbol) != std::string_view::npos) {
      if (state == State::outside && traces.size() < probes.size()) {
        traces.emplace_back();
        state = State::inside;
      }
    } else if (state == State::leaving) {
      state = State::outside;
    } else if (state == State::inside &&
               (probes[traces.size() - 1].kind != Probe::Kind::driver || !in_back_end(symbol))) {
      traces.back().insert(traces.back().end(), block.words.begin(), block.words.end());
    }
  }
  if (traces.size() != probes.size() || state == State::inside) {
    throw std::runtime_error(
        fmt::format("QEMU's log has {} of {} probes; the riscv64 build must keep its symbols",
                    traces.size(), probes.size()));
  }
  return traces;
}

std::vector<Trace> trace_probes(const Tools& tools, const std::string& program,
                                std::span<const Probe> probes) {
  std::string request;
  for (const Probe& probe : probes) {
    request += probe_text(probe) + '\n';
  }
  const Finished finished = run_process(
      tools.guest({"-d", "in_asm,exec,nochain", "-D", "/dev/stdout", program}), request);
  if (finished.status != 0 && !read_file(program, kMostReportBytes).starts_with("\177ELF")) {
    throw InputError(
        "QEMU could not run the simulator's probes, since {} is no program; build it again",
        program);
  }
  if (finished.status != 0) {
    throw_failure_of("under QEMU, " + program, finished);
  }
  return read_traces(finished.out, probes);
}

}  // namespace rvvtune
