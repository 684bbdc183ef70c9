#include "simulate/inner_loop.h"

#include <set>

#include "input/lists.h"

namespace rvvtune {
namespace {

using Listing = Pipeline::Listing;

bool jumps_back(std::string_view instruction) {
  const auto words = words_of(instruction);
  return (words[0].starts_with('b') || words[0] == "j") && words.back().starts_with('-');
}

bool sets_vector_type(std::string_view instruction) { return instruction.starts_with("vset"); }

struct Iteration {
  std::size_t instructions = 0;  // of all the times that it ran
  std::size_t begin = 0;         // of one of them
};

// An iteration runs from one jump back to the next of the same, and that of an inner loop has no
// other twice. This gives the one that ran the most instructions.
std::pair<Listing, std::size_t> busiest_iteration(const Listing& ran) {
  std::map<Listing, Iteration> all;
  std::map<std::string_view, std::size_t> after_last;
  std::size_t inner_from = 0;  // an iteration that began before this holds a whole other one
  for (std::size_t end = 1; end <= ran.size(); ++end) {
    if (!jumps_back(ran[end - 1])) {
      continue;
    }
    const std::size_t begin = std::exchange(after_last[ran[end - 1]], end);
    if (begin > inner_from) {
      const auto body = std::span(ran).subspan(begin, end - begin);
      Iteration& known = all[Listing(body.begin(), body.end())];
      known = {known.instructions + body.size(), begin};
      inner_from = begin;
    }
  }
  const auto best =
      std::ranges::max_element(all, {}, [](const auto& one) { return one.second.instructions; });
  return best == all.end() ? std::pair(Listing(), std::size_t{0})
                           : std::pair(best->first, best->second.begin);
}

// LLVM follows only the register that is named, and not the rest of its group. "vtype" stands for
// all that a vsetvli sets.
struct Registers {
  std::set<std::string_view> read;
  std::set<std::string_view> written;

  explicit Registers(std::string_view instruction) {
    const auto words = words_of(instruction);
    const std::string_view name = words[0];
    const auto has = [](std::string_view text, const char* part) {
      return text.find(part) != std::string_view::npos;
    };
    const bool stores = has(instruction, "(") &&
                        (name.starts_with('s') || name.starts_with("fs") || name.starts_with("vs"));
    const bool writes = !stores && !name.starts_with('b');
    const bool accumulates = name.starts_with('v') && (has(name, "mac") || has(name, "mad") ||
                                                       has(name, "msac") || has(name, "msub"));
    for (std::size_t i = 1; i < words.size(); ++i) {
      if (i == 1 && writes) {
        written.insert(words[i]);
      }
      if (i > 1 || !writes || accumulates) {
        read.insert(words[i].substr(0, words[i].find('.')));  // of the mask, v0.t
      }
    }
    written.erase("zero");
    if (name.starts_with('v')) {
      (sets_vector_type(name) ? written : read).insert("vtype");
    }
  }
};

// From such as "SMX60_VLS", or "SMX60_LS." and the number of one of several.
std::string unit_name(const std::string& name) {
  const std::size_t start = name.find('_') + 1;
  return name.substr(start, name.find('.') - start);
}

// What ended just as the last of `run` issued. An in-order core has only these four reasons.
std::string cause_of_wait(std::span<const Issued> run) {
  const Issued& own = run.back();
  std::set<std::string_view> needed = Registers(own.instruction).read;
  std::string unit;
  bool held_back = false;
  for (auto earlier = run.rbegin() + 1; earlier != run.rend(); ++earlier) {
    for (const std::string_view name : Registers(earlier->instruction).written) {
      if (needed.erase(name) != 0 && earlier->finished >= own.issued) {
        return fmt::format("{} from {}", name, words_of(earlier->instruction)[0]);
      }
    }
    for (const auto& [name, cycles] : earlier->units) {
      if (own.units.contains(name) &&
          static_cast<double>(earlier->issued) + cycles >= static_cast<double>(own.issued)) {
        unit = unit_name(name);
      }
    }
    held_back = held_back || earlier->finished >= own.finished;
  }
  if (!unit.empty()) {
    return "unit " + unit;
  }
  return held_back ? "results in order" : "an issue slot";
}

}  // namespace

// The iteration is timed after another, and after the vsetvli under which it began.
std::vector<LoopStep> inner_loop(const CoreModel& core, const Listing& ran,
                                 const IssueCosts& costs) {
  constexpr std::size_t kLookedBack = 64;  // instructions, none of which takes longer
  const auto [body, begin] = busiest_iteration(ran);
  if (body.empty()) {
    return {};
  }
  Listing code;
  const auto before = std::span(ran).first(begin);
  if (const auto set = std::find_if(before.rbegin(), before.rend(), sets_vector_type);
      set != before.rend()) {
    code.push_back(*set);
  }
  code.insert(code.end(), body.begin(), body.end());
  const std::size_t first = code.size();
  code.insert(code.end(), body.begin(), body.end());

  const std::vector<Issued> times = core.timeline(code);
  const std::vector<IssueCounts> counts = count_issue(mapped(
      times, [](const Issued& one) { return Instruction{one.instruction, one.busy_cycles}; }));
  std::vector<LoopStep> steps;
  for (std::size_t i = first; i < times.size(); ++i) {
    const std::int64_t waited = times[i].issued - times[i - 1].issued;
    const std::size_t back = std::min(i, kLookedBack);
    std::string text = times[i].instruction;
    std::ranges::replace(text, '\t', ' ');
    steps.push_back({text, times[i].issued - times[first - 1].issued, waited,
                     waited == 0 ? "" : cause_of_wait(std::span(times).subspan(i - back, back + 1)),
                     costs.cycles(counts[i])});
  }
  return steps;
}

}  // namespace rvvtune
