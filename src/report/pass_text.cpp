#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <set>

#include "report/pass_report.h"
#include "report/text_table.h"

namespace rvvtune {
namespace {

constexpr std::array kPhaseNames{"prefill", "decode"};

const Json* pass_beside(const Json& passes, const Json& pass, const std::string& config) {
  const auto found = std::ranges::find_if(passes, [&](const Json& other) {
    return other["dtype"] == pass["dtype"] && other["config"] == config;
  });
  return found == passes.end() ? nullptr : &*found;
}

std::string percent(double share) { return fmt::format("{:.0f}%", 100 * share); }

// Such as "1.9x / 1.0x", for the phases that there are.
template <class Cell>
std::string by_phase(const Json& pass, const Cell& cell) {
  std::vector<std::string> cells;
  for (const char* phase : kPhaseNames) {
    if (pass.contains(phase)) {
      cells.push_back(cell(phase));
    }
  }
  return fmt::to_string(fmt::join(cells, " / "));
}

std::string where_time_goes(const Json& phase) {
  constexpr std::size_t kShown = 3;
  std::vector<Json> operators = phase["operators"];
  std::ranges::stable_sort(operators, std::greater(),
                           [](const Json& op) { return op["ns"].get<double>(); });
  operators.resize(std::min(operators.size(), kShown));
  std::vector<std::string> shares;
  shares.reserve(operators.size());
  for (const Json& op : operators) {
    shares.push_back(op["layer"].get<std::string>() + " " + percent(op["share"]));
  }
  return fmt::to_string(fmt::join(shares, ", "));
}

std::string speed_table(const Json& passes) {
  const bool decodes = passes.front().contains("decode");
  TextTable table({"dtype", "config", ">prefill ms", ">tok/s", ">decode ms", ">tok/s",
                   ">bus allows", ">vs sglang", ">vs default",
                   decodes ? "decode's time goes to" : "the time goes to"});
  for (const Json& pass : passes) {
    const auto cell = [&](const char* phase, const char* key, double factor, int decimals) {
      const bool known = pass.contains(phase) && !pass[phase][key].is_null();
      return known ? fmt::format("{:.{}f}", factor * pass[phase][key].get<double>(), decimals) : "";
    };
    const auto gain = [&](const char* config, bool wanted) {
      const Json* const base = wanted ? pass_beside(passes, pass, config) : nullptr;
      return base == nullptr ? "" : by_phase(pass, [&](const char* phase) {
        return fmt::format("{:.2f}x",
                           (*base)[phase]["ns"].get<double>() / pass[phase]["ns"].get<double>());
      });
    };
    table.add(
        {pass["dtype"], pass["config"], cell("prefill", "ns", 1e-6, 1),
         cell("prefill", "tokens_per_s", 1, 1), cell("decode", "ns", 1e-6, 1),
         cell("decode", "tokens_per_s", 1, 2), cell("decode", "bandwidth_bound_tokens_per_s", 1, 2),
         gain("sglang", pass["config"] != "sglang"), gain("default", pass["config"] == "tuned"),
         where_time_goes(pass[decodes ? "decode" : "prefill"])});
  }
  return table.text();
}

std::string load_table(const Json& passes) {
  TextTable table(
      {"dtype", "config", ">packing", ">memory", ">sum of kernel benchmarks", ">pass over sum"});
  for (const Json& pass : passes) {
    const auto predicted = [&](const char* phase) {
      return duration_text(pass[phase]["predicted_ns"]);
    };
    const auto ratio = [&](const char* phase) {
      return fmt::format(
          "{:.2f}", pass[phase]["ns"].get<double>() / pass[phase]["predicted_ns"].get<double>());
    };
    const bool ran = pass["ran"];
    table.add({pass["dtype"], pass["config"], duration_text(pass["pack_ns"]),
               bytes_text(pass["memory_bytes"]), ran ? by_phase(pass, predicted) : "",
               ran ? by_phase(pass, ratio) : ""});
  }
  return table.text();
}

// The share, the roof and the kernel are those of a dtype's last config.
std::string operators_table(const Json& passes) {
  TextTable table({"dtype", "phase", "operator", ">calls", ">sglang", ">default", ">tuned",
                   ">share", "of roof", passes.back()["config"].get<std::string>() + " kernel"});
  for (std::size_t i = 0; i < passes.size(); ++i) {
    const Json& pass = passes[i];
    if (i + 1 < passes.size() && passes[i + 1]["dtype"] == pass["dtype"]) {
      continue;
    }
    for (const char* phase : kPhaseNames) {
      for (std::size_t layer = 0; pass.contains(phase) && layer < pass[phase]["operators"].size();
           ++layer) {
        const Json& op = pass[phase]["operators"][layer];
        const auto time_in = [&](const char* config) {
          const Json* const other = pass_beside(passes, pass, config);
          return other == nullptr ? "" : duration_text((*other)[phase]["operators"][layer]["ns"]);
        };
        const Json& roof = op["roof"];
        table.add(
            {pass["dtype"], phase, op["layer"], op["calls"].dump(), time_in("sglang"),
             time_in("default"), time_in("tuned"), percent(op["share"]),
             roof.is_null() ? ""
                            : percent(roof["share"]) + " " + roof["bound_by"].get<std::string>(),
             op["kernel"].get<std::string>() +
                 (op["fallback"].is_null() ? ""
                                           : "  FALLBACK: " + op["fallback"].get<std::string>())});
      }
    }
  }
  return table.text();
}

}  // namespace

std::string passes_text(const Json& passes) {
  std::set<std::string> notes;
  for (const Json& pass : passes) {
    if (!pass["note"].is_null()) {
      notes.insert(fmt::format("{}: {}\n", pass["dtype"].get<std::string>(),
                               pass["note"].get<std::string>()));
    }
  }
  return fmt::format("{}\n{}\n{}{}", speed_table(passes), load_table(passes),
                     operators_table(passes), fmt::join(notes, ""));
}

}  // namespace rvvtune
