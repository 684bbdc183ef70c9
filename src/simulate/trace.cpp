#include "simulate/trace.h"

#include <bit>
#include <charconv>
#include <unordered_map>

#include "input/error.h"
#include "simulate/subprocess.h"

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

bool in_rvv_back_end(std::string_view symbol) {
  return symbol.find("7rvvgemm3rvv") != std::string_view::npos;  // rvvgemm::rvv, mangled
}

}  // namespace

std::string probe_text(const Probe& probe) {
  return fmt::to_string(fmt::join(std::bit_cast<ProbeWords>(probe), " "));
}

// QEMU lists a block as it translates it, in lines of "0xADDRESS: WORD ...". Each time it runs one,
// it writes "Trace 0: HOST_ADDRESS [...] SYMBOL".
std::vector<Trace> read_traces(std::string_view log, std::span<const Probe> probes) {
  std::unordered_map<std::string_view, Trace> blocks;
  Trace translated;
  std::vector<Trace> traces;
  enum class State : std::uint8_t { outside, inside, leaving } state = State::outside;
  while (!log.empty()) {
    const std::string_view line = log.substr(0, log.find('\n'));
    log.remove_prefix(std::min(log.size(), line.size() + 1));
    if (line.starts_with("0x")) {
      const std::string_view word = word_at(line, 1);
      std::from_chars(word.data(), word.data() + word.size(), translated.emplace_back(), 16);
    }
    if (!line.starts_with("Trace ")) {
      continue;
    }
    const std::string_view host = word_at(line, 2);
    const std::string_view symbol = word_at(line, 4);
    if (!translated.empty()) {
      blocks[host] = std::exchange(translated, {});
    }
    if (symbol.find(kProbeEndSymbol) != std::string_view::npos) {
      state = State::leaving;
    } else if (symbol.find(kProbeStartSymbol) != std::string_view::npos) {
      if (state == State::outside && traces.size() < probes.size()) {
        traces.emplace_back();
        state = State::inside;
      }
    } else if (state == State::leaving) {
      state = State::outside;
    } else if (state == State::inside && (probes[traces.size() - 1].kind != Probe::Kind::driver ||
                                          !in_rvv_back_end(symbol))) {
      traces.back().insert(traces.back().end(), blocks[host].begin(), blocks[host].end());
    }
  }
  if (traces.size() != probes.size() || state == State::inside) {
    throw InputError("QEMU's log has {} of {} probes; the riscv64 build must keep its symbols",
                     traces.size(), probes.size());
  }
  return traces;
}

std::vector<Trace> trace_probes(const Tools& tools, std::span<const Probe> probes) {
  std::string request;
  for (const Probe& probe : probes) {
    request += probe_text(probe) + '\n';
  }
  const Finished finished = run_process(
      tools.guest({"-d", "in_asm,exec,nochain", "-D", "/dev/stdout", tools.probe_program}),
      request);
  if (finished.status != 0) {
    constexpr std::size_t kMostQuoted = 300;
    throw InputError(
        "{} could not run the simulator's probes, and ended with status {}: {}; build it again "
        "from "
        "the same sources as this program",
        tools.probe_program, finished.status, finished.err.substr(0, kMostQuoted));
  }
  return read_traces(finished.out, probes);
}

}  // namespace rvvtune
