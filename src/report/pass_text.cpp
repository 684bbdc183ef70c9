#include "report/summary.h"

namespace rvvtune {
namespace {

using Passes = std::vector<Pass>;

std::string percent(double share) { return fmt::format("{:.0f}%", 100 * share); }

// Such as "1.9x / 1.0x", from the index of each phase.
std::string by_phase(const Pass& pass, const std::function<std::string(std::size_t)>& cell) {
  return pass.phases.size() == 1 ? cell(0) : cell(0) + " / " + cell(1);
}

std::string where_time_goes(Phase phase) {
  constexpr std::size_t kShown = 3;
  std::ranges::stable_sort(phase.operators, std::greater(), &Operator::ns);
  std::vector<std::string> shares;
  for (std::size_t i = 0; i < std::min(kShown, phase.operators.size()); ++i) {
    shares.push_back(phase.operators[i].layer.name + " " +
                     percent(phase.operators[i].ns / phase.ns));
  }
  return joined(shares, ", ");
}

// The milliseconds, the tokens a second, and the range of those if they are modelled.
std::array<std::string, 3> speed_cells(const Phase* phase, int decimals) {
  if (phase == nullptr) {
    return {};
  }
  const auto rate = [&](auto ns) {
    const std::optional<double> tokens_per_s = phase->tokens_per_s(static_cast<double>(ns));
    return tokens_per_s ? fmt::format("{:.{}f}", *tokens_per_s, decimals) : "";
  };
  const TimeRange& range = phase->range_ns;
  return {fmt::format("{:.1f}", phase->ns * 1e-6), rate(phase->ns),
          range.empty() || phase->partial ? "" : rate(range[1]) + " to " + rate(range[0])};
}

TextTable speed_table(const Passes& passes) {
  TextTable table(
      {"dtype", "config", ">prefill ms", ">tok/s", ">range", ">decode ms", ">tok/s", ">range",
       ">bus allows", ">vs ggml", ">vs sglang", ">vs default",
       passes.front().phase("decode") != nullptr ? "decode's time goes to" : "the time goes to"},
      2);
  for (const Pass& pass : passes) {
    const auto gain = [&](const char* config, bool wanted) {
      const Pass* const base = wanted ? pass_beside(passes, pass, config) : nullptr;
      return base == nullptr ? "" : by_phase(pass, [&](std::size_t i) {
        return fmt::format("{:.2f}x", base->phases[i].ns / pass.phases[i].ns);
      });
    };
    std::vector<std::string> row{pass.dtypes_text(), pass.config};
    for (const std::string name : {"prefill", "decode"}) {
      std::ranges::move(speed_cells(pass.phase(name), name == "decode" ? 2 : 1),
                        std::back_inserter(row));
    }
    const Phase& last = pass.phases.back();
    const bool bound = last.name == "decode" && last.bus_tokens_per_s;
    row.insert(row.end(), {bound ? fmt::format("{:.2f}", *last.bus_tokens_per_s) : "",
                           gain("ggml", !pass.is_stock()),
                           gain("sglang", pass.config != "sglang" && !pass.is_stock()),
                           gain("default", pass.config == "tuned"), where_time_goes(last)});
    table.add(row);
  }
  return table;
}

TextTable load_table(const Passes& passes) {
  TextTable table({"dtype", "config", ">packing", ">weights in use", ">sum of kernel benchmarks",
                   ">pass over sum"},
                  2);
  for (const Pass& pass : passes) {
    if (pass.is_stock()) {
      continue;
    }
    const auto sum = [&](std::size_t i) { return duration_text(pass.phases[i].benchmark_ns()); };
    const auto ratio = [&](std::size_t i) {
      return fmt::format("{:.2f}", pass.phases[i].ns / pass.phases[i].benchmark_ns());
    };
    table.add({pass.dtypes_text(), pass.config, duration_text(pass.pack_ns),
               bytes_text(pass.memory_bytes), pass.ran ? by_phase(pass, sum) : "",
               pass.ran ? by_phase(pass, ratio) : ""});
  }
  return table;
}

// The passes of a dtype are neighbours.
bool is_last_of_its_dtype(const Passes& passes, const Pass& pass) {
  return &pass == &passes.back() || (&pass)[1].format.name() != pass.format.name();
}

// Each dtype with its last config. A report without footprints has none.
void add_formats(Document& document, const Passes& passes) {
  TextTable table(
      {"dtype", "config", ">packed weights", ">other tensors", ">workspace", ">KV cache", ">memory",
       "fits", ">first token", ">decode tok/s", ">range", ">quantising loses"},
      2);
  std::string legend;
  for (const Pass& pass : passes) {
    if (!pass.footprint || !is_last_of_its_dtype(passes, pass)) {
      continue;
    }
    const Footprint& memory = *pass.footprint;
    const auto [ms, rate, range] = speed_cells(pass.phase("decode"), 2);
    const std::optional<double> first_ns = pass.first_token_ns();
    const std::optional<bool> fits = memory.fits();
    table.add(
        {pass.dtypes_text(), pass.config, bytes_text(memory.packed_bytes),
         bytes_text(memory.other_bytes), bytes_text(memory.workspace_bytes),
         bytes_text(memory.kv_cache_bytes), bytes_text(memory.total_bytes()),
         fits ? (*fits ? "yes" : "NO") : "", first_ns ? duration_text(*first_ns) : "", rate, range,
         pass.quantization_error ? fmt::format("{:.2f}%", 100 * *pass.quantization_error) : ""});
    legend =
        fmt::format("The KV cache is for {} tokens. {} The engine and the system need memory too.",
                    memory.cached_tokens,
                    memory.limit_bytes ? "The limit is " + bytes_text(*memory.limit_bytes) + "."
                                       : "Give --memory to see what fits a board.");
  }
  document.add(table);
  document.add(legend);
}

// The share, the roof and the kernel are those of a dtype's last config.
TextTable operators_table(const Passes& passes) {
  TextTable table({"recipe", "dtype", "phase", "operator", ">M", ">calls", ">ggml", ">sglang",
                   ">default", ">tuned", ">share", "of roof", passes.back().config + " kernel"},
                  5);
  for (const Pass& pass : passes) {
    for (std::size_t i = 0; is_last_of_its_dtype(passes, pass) && i < pass.phases.size(); ++i) {
      const Phase& phase = pass.phases[i];
      for (std::size_t layer = 0; layer < phase.operators.size(); ++layer) {
        const Operator& op = phase.operators[layer];
        const auto time_in = [&](const char* config) {
          const Pass* const other = pass_beside(passes, pass, config);
          return other == nullptr ? "" : duration_text(other->phases[i].operators[layer].ns);
        };
        table.add({pass.format.recipe, dtype_name(op.problem.dtype), phase.name, op.layer.name,
                   m_text(op.problem), std::to_string(op.calls), time_in("ggml"), time_in("sglang"),
                   time_in("default"), time_in("tuned"), percent(op.ns / phase.ns),
                   op.roof ? op.roof->text() : "",
                   op.kernel + (op.fallback.empty() ? "" : "  FALLBACK: " + op.fallback)});
      }
    }
  }
  return table;
}

// The figure and its range.
void add_cells(std::vector<std::string>& row, const std::optional<Ranged>& found, int decimals,
               const char* unit = "") {
  const auto text = [&](double value) { return fmt::format("{:.{}f}{}", value, decimals, unit); };
  row.push_back(found ? text(found->value) : "");
  row.push_back(found ? joined(mapped(found->range, text), " to ") : "");
}

// Each dtype with its last config, beside stock llama.cpp if that has a pass.
void add_engines(Document& document, const Passes& passes) {
  TextTable table({"dtype", "phase", ">stock tok/s", ">range", ">ours tok/s", ">range",
                   ">ours/stock", ">range", ">rest", ">first token"},
                  2);
  std::string sides;
  for (const Pass& ours : passes) {
    if (!is_last_of_its_dtype(passes, ours) || ours.config == "sglang" || ours.is_stock()) {
      continue;
    }
    const Pass* const stock = pass_beside(passes, ours, "ggml");
    for (std::size_t i = 0; i < ours.phases.size(); ++i) {
      const Phase& phase = ours.phases[i];
      if (!phase.rest) {
        continue;
      }
      const bool prefill = phase.name == "prefill";
      const int decimals = prefill ? 1 : 2;
      std::vector<std::string> row{ours.dtypes_text(), phase.name};
      add_cells(row, stock != nullptr ? stock->phases[i].engine_tokens_per_s() : std::nullopt,
                decimals);
      add_cells(row, phase.engine_tokens_per_s(), decimals);
      add_cells(row, stock != nullptr ? phase.engine_speed_up_over(stock->phases[i]) : std::nullopt,
                2, "x");
      const std::optional<double> first_ns = prefill ? ours.engine_first_token_ns() : std::nullopt;
      row.insert(row.end(), {percent(phase.rest->ns / (phase.ns + phase.rest->ns)),
                             first_ns ? duration_text(*first_ns) : ""});
      table.add(row);
      sides = fmt::format("Ours is {}{}.", ours.config,
                          stock != nullptr ? ", and stock is llama.cpp with " + stock->config : "");
    }
  }
  if (!table.empty()) {
    document.end_paragraph();
    document.add("The whole engine, with an estimate for attention and the rest. " + sides);
    document.add(table);
  }
}

}  // namespace

void add_passes(Document& document, const Report& report) {
  const Passes& passes = report.passes;
  const Phase* const decode = passes.front().phase("decode");
  document.add(fmt::format(
      "{}{} as {} runs it, with a prompt of {} tokens{}. {} Pairs are prefill / decode.",
      report.model, report.guessed ? ", whose layers are guessed," : "", report.engine,
      passes.front().prompt_tokens,
      decode != nullptr && decode->tokens > 1
          ? fmt::format(" and {} sequences in decode", decode->tokens)
          : "",
      kPassScope));
  if (passes.front().phases.front().partial) {
    document.add(
        "Some linear layers are left out, as the notes say. These times are of the others, so they "
        "give no rate for the model.");
  }
  document.add(speed_table(passes));
  document.add(load_table(passes));
  document.add(operators_table(passes));
  document.add(sorted_once(mapped(passes, [](const Pass& pass) {
    return pass.note.empty() ? "" : fmt::format("{}: {}", pass.format.name(), pass.note);
  })));
  add_formats(document, passes);
  add_engines(document, passes);
}

}  // namespace rvvtune
