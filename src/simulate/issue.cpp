#include "simulate/issue.h"

#include <algorithm>
#include <array>
#include <charconv>

namespace rvvtune {
namespace {

using Fields = std::vector<std::string_view>;

double number_at(std::string_view word, std::size_t place) {
  int number = 0;
  std::from_chars(word.data() + place, word.data() + word.size(), number);
  return number;
}

bool is_vector(const Fields& words) {
  return words[0].starts_with('v') && !words[0].starts_with("vset");
}

bool is_scalar_load(const Fields& words) {
  constexpr std::array kLoads{"lb", "lbu", "lh", "lhu", "lw", "lwu", "ld", "flh", "flw", "fld"};
  return std::ranges::count(kLoads, words[0]) != 0;
}

// Whether two vector instructions are issued after the load at `place`, before its value is needed.
bool is_used_late(std::span<const Fields> code, std::size_t place) {
  int between = 0;
  for (const Fields& next : code.subspan(place + 1)) {
    if (std::find(next.begin() + 1, next.end(), code[place][1]) != next.end()) {
      return false;
    }
    if (is_vector(next) && ++between == 2) {
      break;
    }
  }
  return true;
}

// From "vsetvli zero, a0, e32, mf2, ta, ma".
double registers_a_bit_of_width(const Fields& vset) {
  const double lmul = vset[4].starts_with("mf") ? 1 / number_at(vset[4], 2) : number_at(vset[4], 1);
  return lmul / number_at(vset[3], 1);
}

// 0 for all but unit-stride loads, such as vle16.v, and whole-register ones, such as vl4re32.v.
double registers_loaded(std::string_view mnemonic, double registers_a_bit) {
  if (mnemonic.starts_with("vle")) {
    return number_at(mnemonic, 3) * registers_a_bit;
  }
  return mnemonic.starts_with("vl") ? number_at(mnemonic, 2) : 0;
}

}  // namespace

Fields words_of(std::string_view instruction) {
  Fields words;
  for (std::size_t end = 0, start = 0; end != std::string_view::npos; start = end + 1) {
    end = instruction.find_first_of(" \t,()", start);
    if (const std::string_view word = instruction.substr(start, end - start); !word.empty()) {
      words.push_back(word);
    }
  }
  return words;
}

void IssueCounts::add(const IssueCounts& other, double times) {
  for (const auto count :
       {&IssueCounts::vector_cycles, &IssueCounts::vector_loads, &IssueCounts::registers_loaded,
        &IssueCounts::early_loads, &IssueCounts::late_loads, &IssueCounts::iterations}) {
    this->*count += times * other.*count;
  }
}

std::vector<IssueCounts> count_issue(std::span<const Instruction> instructions) {
  std::vector<Fields> code(instructions.size());
  std::ranges::transform(instructions, code.begin(), words_of, &Instruction::text);
  std::vector<IssueCounts> all(code.size());
  double registers_a_bit = 0;
  double free_slots = 0;  // cycles of the last product in which the load port is still idle
  for (std::size_t place = 0; place < code.size(); ++place) {
    const Fields& words = code[place];
    IssueCounts& counts = all[place];
    if (words[0] == "vsetvli" || words[0] == "vsetivli") {
      registers_a_bit = registers_a_bit_of_width(words);
    } else if (is_vector(words)) {
      const double registers = registers_loaded(words[0], registers_a_bit);
      counts.registers_loaded += registers;
      counts.vector_loads += registers != 0 ? 1 : 0;
      counts.vector_cycles += registers != 0 ? 0 : instructions[place].busy_cycles;
      const bool uses_port = instructions[place].text.find('(') != std::string_view::npos;
      free_slots = uses_port ? 0 : instructions[place].busy_cycles;
    } else if (is_scalar_load(words)) {
      ++(--free_slots >= 0 && is_used_late(code, place) ? counts.early_loads : counts.late_loads);
    } else if (words[0].starts_with('b') && words.back().starts_with('-')) {
      ++counts.iterations;
    }
  }
  return all;
}

double IssueCosts::cycles(const IssueCounts& counts) const {
  return counts.vector_cycles + register_load_cycles * counts.registers_loaded +
         vector_load_start_cycles * counts.vector_loads +
         scalar_load_cycles * (counts.late_loads + early_load_share * counts.early_loads) +
         loop_cycles * counts.iterations;
}

}  // namespace rvvtune
