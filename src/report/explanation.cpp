// The tables of --explain. Each has columns for one measurement, or for two that are called A and
// B.
#include "report/summary.h"

namespace rvvtune {
namespace {

using Row = std::vector<std::string>;

struct Side {
  std::string name;
  const Measurement* timed;
  std::string letter = {};  // such as "A: ", where there are two

  [[nodiscard]] const Explanation& found() const { return *timed->modelled->explanation; }
};

using Sides = std::vector<Side>;

// `first` is the heading of the keys, and each side has the others.
TextTable table_for(const Sides& sides, Row first, const Row& each) {
  const std::size_t keys = first.size();
  for (const Side& side : sides) {
    for (std::string heading : each) {
      first.push_back(heading.insert(heading.starts_with('>') ? 1 : 0, side.letter));
    }
  }
  return TextTable(first, keys);
}

Row row_for(const Sides& sides, Row row, const std::function<Row(const Side&)>& cells_of) {
  for (const Side& side : sides) {
    std::ranges::move(cells_of(side), std::back_inserter(row));
  }
  return row;
}

// The keys that any side has in that map, the largest first.
template <class Amounts>
Row keys_by_size(const Sides& sides, Amounts Explanation::* amounts) {
  std::map<std::string, double> totals;
  for (const Side& side : sides) {
    for (const auto& [name, amount] : side.found().*amounts) {
      totals[name] += static_cast<double>(amount);
    }
  }
  Row keys = mapped(totals, [](const auto& total) { return total.first; });
  std::ranges::stable_sort(keys, std::greater(), [&](const auto& key) { return totals[key]; });
  return keys;
}

Row with_share(std::map<std::string, std::int64_t> all, const std::string& key) {
  double total = 0;
  for (const auto& [name, amount] : all) {
    total += static_cast<double>(amount);
  }
  return {std::to_string(all[key]),
          fmt::format("{:.1f}%", 100 * static_cast<double>(all[key]) / total)};
}

std::string tile_text(const Sides& sides) {
  TextTable table = table_for(sides, {"the tile"}, {">value"});
  const auto add = [&](const char* what, const std::function<double(const Explanation&)>& value) {
    table.add(row_for(sides, {what}, [&](const Side& side) {
      return Row{fmt::format("{:.4g}", value(side.found()))};
    }));
  };
  const auto macs = [](const Explanation& tile) {
    return static_cast<double>(tile.rows * tile.columns);
  };
  add("rows", &Explanation::rows);
  add("columns", &Explanation::columns);
  add("cycles a K step, by llvm-mca", &Explanation::cycles_a_k_step);
  add("MAC/cycle, by llvm-mca",
      [&](const auto& tile) { return macs(tile) / tile.cycles_a_k_step; });
  add("cycles a K step, with loads at their cost on the board",
      &Explanation::board_cycles_a_k_step);
  add("MAC/cycle, likewise",
      [&](const auto& tile) { return macs(tile) / tile.board_cycles_a_k_step; });
  add("cycles a call, outside the loop", &Explanation::cycles_a_call);
  add("scalar loads a K step that no product hides", &Explanation::late_loads_a_k_step);
  add("spills and whole-register moves a K step", &Explanation::spills_a_k_step);
  return table.text();
}

std::string loop_table(const Sides& sides) {
  TextTable table = table_for(sides, {}, {">cycle", "inner loop", "waited for", ">board"});
  std::size_t length = 0;
  for (const Side& side : sides) {
    length = std::max(length, side.found().loop.size());
  }
  for (std::size_t place = 0; place <= length; ++place) {
    table.add(row_for(sides, {}, [&](const Side& side) {
      const std::vector<LoopStep>& loop = side.found().loop;
      if (place < loop.size()) {
        const LoopStep& step = loop[place];
        return Row{std::to_string(step.cycle), step.instruction,
                   step.waited == 0 ? "" : fmt::format("{}: {}", step.waited, step.cause),
                   step.board_cycles == 0 ? "" : fmt::format("{:.1f}", step.board_cycles)};
      }
      double board = 0;
      for (const LoopStep& step : loop) {
        board += step.board_cycles;
      }
      return place == length && !loop.empty()
                 ? Row{std::to_string(loop.back().cycle), "one iteration", "",
                       fmt::format("{:.1f}", board)}
                 : Row(4);
    }));
  }
  return length == 0 ? "The tile has no loop.\n" : table.text();
}

// On a terminal that is too narrow for both, one follows the other.
std::string loop_text(const Sides& sides) {
  std::string text = loop_table(sides);
  if (sides.size() > 1 && text.find("\n\n") != std::string::npos) {
    text = loop_table({sides[0]}) + '\n' + loop_table({sides[1]});
  }
  return text +
         wrapped(
             "\ncycle: when llvm-mca issues it. waited for: the cycles since the one before it, "
             "and their cause.\n"
             "board: the cycles for which it holds the vector unit or the load port, which do one "
             "thing at a time there. An iteration takes the larger of the two totals.\n");
}

std::string mix_text(const Sides& sides) {
  TextTable table = table_for(sides, {"instruction"}, {">a K step"});
  for (const std::string& mnemonic : keys_by_size(sides, &Explanation::mix_a_k_step)) {
    table.add(row_for(sides, {mnemonic}, [&](const Side& side) {
      const auto& mix = side.found().mix_a_k_step;
      return Row{mix.contains(mnemonic) ? fmt::format("{:.3g}", mix.at(mnemonic)) : ""};
    }));
  }
  return table.text();
}

std::string routines_text(const Sides& sides) {
  TextTable table = table_for(sides, {"routine, on all workers"},
                              {">cycles by llvm-mca", ">share", ">cache stalls"});
  for (const std::string& name : keys_by_size(sides, &Explanation::cycles_by_routine)) {
    table.add(row_for(sides, {name}, [&](const Side& side) {
      Row cells = with_share(side.found().cycles_by_routine, name);
      cells.push_back(std::to_string(side.found().stalls_by_routine.at(name)));
      return cells;
    }));
  }
  return table.text();
}

std::string causes_text(const Sides& sides) {
  static const std::map<std::string, std::string> kMeanings{
      {"compute", "instructions, by llvm-mca"},
      {"loads", "loads that llvm-mca hides and the board does not"},
      {"l1_refills", "taking lines into L1"},
      {"l2_waits", "waiting for L2"},
      {"dram_waits", "waiting for DRAM"},
      {"store_waits", "waiting to store"},
      {"threads", "the fork and the barrier"}};
  TextTable table = table_for(sides, {"the slowest worker's time goes to"}, {">cycles", ">share"});
  for (const std::string& cause : keys_by_size(sides, &Explanation::cycles_by_cause)) {
    table.add(row_for(sides, {kMeanings.at(cause)}, [&](const Side& side) {
      return with_share(side.found().cycles_by_cause, cause);
    }));
  }
  return table.text();
}

std::string traffic_text(const Sides& sides) {
  TextTable table =
      table_for(sides, {"modelled traffic, in lines"},
                {">accesses", ">misses", ">prefetched", ">read from below", ">written below"});
  const auto bytes = [](std::int64_t lines) {
    return bytes_text(static_cast<double>(lines) * rvvgemm::kCacheLine);
  };
  for (const auto& level : sides.front().found().traffic) {
    table.add(row_for(sides, {level.first}, [&](const Side& side) {
      const ModelledLines& lines = side.found().traffic.at(level.first);
      return Row{std::to_string(lines.accesses), std::to_string(lines.misses),
                 std::to_string(lines.prefetched), bytes(lines.misses + lines.prefetched),
                 bytes(lines.written)};
    }));
  }
  return table.text();
}

std::string text_of(Sides sides) {
  std::string text = "\n";
  for (char letter = 'A'; Side& side : sides) {
    side.letter = sides.size() > 1 ? std::string{letter++, ':', ' '} : "";
    text += wrapped(fmt::format("{}{}, {}: {}", side.letter, side.timed->kernel, side.name,
                                duration_text(side.timed->median_ns())));
  }
  for (const auto part :
       {tile_text, loop_text, mix_text, routines_text, causes_text, traffic_text}) {
    text += '\n' + part(sides);
  }
  return text;
}

Side side_of(const Result& result) {
  const bool has_settings = result.point && !result.point->settings.empty();
  return {describe(result.problem) + (has_settings ? " " + describe(result.point->settings) : ""),
          &result.chosen};
}

}  // namespace

std::string explanations_of(const Report& report) {
  const std::vector<Series> all =
      report.sweep
          ? series_of(report)
          : mapped(report.results, [](const Result& result) { return Series{"", {&result}}; });
  std::string text;
  for (const auto& [name, points] : all) {
    if (points.size() == 2) {
      text += text_of({side_of(*points[0]), side_of(*points[1])});
      continue;
    }
    for (const Result* result : points) {
      const std::optional<Measurement>& usual = result->default_config;
      text += usual && usual->config != result->chosen.config
                  ? text_of({side_of(*result), {"default", &*usual}})
                  : text_of({side_of(*result)});
    }
  }
  return text;
}

}  // namespace rvvtune
