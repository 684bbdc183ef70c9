#include "report/summary.h"

namespace rvvtune {
namespace {

std::string verified_cell(const Result& result) {
  if (result.verified == true) {
    return "yes";
  }
  return result.failed_verification() ? "FAILED" : "skipped";
}

void add_counters(Document& document, const Report& report) {
  TextTable table({"layer", "phase", ">M", ">IPC", ">MAC/cycle", ">L1D misses", ">L2 misses"}, 3);
  std::vector<std::string> notes;
  for (const Result& result : report.results) {
    for (const Count& count : result.chosen.counters) {
      if (count.value && !count.note.empty() &&
          (count.name == "cycles" || count.name == "l2_misses")) {
        notes.push_back(fmt::format("{}: {}", count.name, count.note));
      }
    }
    if (std::vector<std::string> row = counter_cells(result.chosen);
        row != decltype(row)(row.size())) {
      row.insert(row.begin(), {result.layer, result.phase, m_text(result.problem)});
      table.add(row);
    }
  }
  document.add(table);
  document.add(sorted_once(notes));
}

std::string kept_default_cell(const Result& result, bool interrupted) {
  if (!result.search || !result.search->kept_default) {
    return "";
  }
  const std::span<const Trial> trials = result.trials();
  const auto is_baseline = [&](const Trial& trial) {
    return std::ranges::any_of(result.baselines(), [&](const auto& baseline) {
      return baseline.second->config == trial.config;
    });
  };
  const bool searched = !std::ranges::all_of(trials, is_baseline);
  if (searched && !result.chosen.cut_short()) {
    return "default stays: nothing was reliably faster";
  }
  if (interrupted) {
    return "default stays: the run was interrupted";
  }
  if (searched) {
    return "default stays: no time to check a gain; give a larger --budget";
  }
  return trials.empty()
             ? "default stays: no trial ran; give a larger --budget"
             : "default stays: only baselines were tried; give more --trials or --budget";
}

void add_notes(Document& document, const Result& result) {
  const auto note = [&](const std::string& text) {
    document.add(fmt::format("{}: {}", name_of(result), text));
  };
  const std::int64_t n = result.problem.n;
  const auto is_slice = [n](std::int64_t channels) { return channels != 0 && channels < n; };
  if (is_slice(result.chosen.timed_n)) {
    note(fmt::format("timed on a slice of N, {} of {}, and scaled up", result.chosen.timed_n, n));
  } else if (result.search && !result.trials().empty() && is_slice(result.search->searched_n)) {
    note(fmt::format("searched on a slice of N, {} of {}; the times shown are full size",
                     result.search->searched_n, n));
  }
  for (const std::string& twin : result.twins) {
    note("also stands for " + twin);
  }
  if (result.roof && result.roof->share > 1) {
    note("above its roof; the machine may have been busier at the start, when that was measured");
  }
  if (result.verdict && !result.verdict->passed()) {
    note("FAILED verification: " + result.verdict->comparison.first_failure);
  }
  if (result.peer && result.peer_failed()) {
    note("the peer FAILED verification, so no ratio is given. " + result.peer->failure);
  }
  for (const Trial& trial : result.trials()) {
    if (!trial.failure.empty()) {
      note(fmt::format("{} was thrown out: {}", describe(trial.config), trial.failure));
    }
  }
}

std::string peer_cell(const Result& result) {
  if (!result.peer) {
    return "";
  }
  return result.peer_failed() ? "FAILED" : speed_up_cell(result, result.peer->timed);
}

TextTable times_table(const Report& report) {
  TextTable table({"layer", "phase", ">M", ">N", ">K", "dtype", ">time", ">range", ">GFLOP/s",
                   ">GB/s", ">vs sglang", ">vs default", ">vs ggml", ">vs OpenBLAS", "of roof",
                   ">compute", ">memory", ">packing"},
                  3);
  for (const Result& result : report.results) {
    const Problem& problem = result.problem;
    const std::optional<Modelled>& modelled = result.chosen.modelled;
    table.add({result.layer, result.phase, m_text(problem), std::to_string(problem.n),
               std::to_string(problem.k), dtype_name(problem.dtype), time_cell(result.chosen),
               modelled ? range_text(modelled->range_ns) : "",
               fmt::format("{:.2f}", result.gflops(result.chosen.median_ns())),
               fmt::format("{:.2f}", problem.operand_bytes() / result.chosen.median_ns()),
               speed_up_cell(result, result.sglang), speed_up_cell(result, result.default_config),
               speed_up_cell(result, result.ggml), peer_cell(result),
               result.roof ? result.roof->text() : "",
               modelled ? duration_text(static_cast<double>(modelled->compute_ns)) : "",
               modelled ? duration_text(static_cast<double>(modelled->memory_ns)) : "",
               result.pack_ns ? duration_text(*result.pack_ns) : ""});
  }
  return table;
}

TextTable configs_table(const Report& report) {
  const bool tuned = std::ranges::any_of(
      report.results, [](const Result& result) { return result.search.has_value(); });
  TextTable table({"layer", "phase", ">M", tuned ? "winner" : "kernel", ">block_n", ">mb", ">kb",
                   ">prefetch", ">threads", "verified", ">trials", ""},
                  3);
  for (const Result& result : report.results) {
    const Config& config = result.chosen.config;
    table.add({result.layer, result.phase, m_text(result.problem), result.chosen.kernel,
               std::to_string(config.block_n), std::to_string(config.mb), std::to_string(config.kb),
               std::to_string(config.prefetch),
               fmt::format("{}{}", config.threads, config.placement != 0 ? " spread" : ""),
               verified_cell(result), tuned ? std::to_string(result.trials().size()) : "",
               kept_default_cell(result, report.interrupted)});
  }
  return table;
}

// Cycles and instructions are what every PMU has, so their lack is a fault that the user can mend.
std::vector<std::string> missing_counters(const Report& report) {
  std::vector<std::string> notes;
  for (const Result& result : report.results) {
    const auto& counts = result.chosen.counters;
    const auto missing = std::ranges::find_if(counts, [](const Count& count) {
      return !count.value && (count.name == "cycles" || count.name == "instructions");
    });
    if (report.timing != Timing::modelled && missing != counts.end()) {
      notes.push_back(fmt::format("note: {} were not counted. {}", missing->name, missing->reason));
    }
  }
  return sorted_once(notes);
}

void add_notes(Document& document, const Report& report) {
  document.add(report.notes, "note: ");
  for (const Result& result : report.results) {
    if (report.passes.empty() || result.failed_verification()) {
      add_notes(document, result);
    }
  }
  if (std::ranges::any_of(report.results,
                          [](const Result& result) { return result.chosen.cut_short(); })) {
    document.add(
        "note: a time without a range was cut short by the budget or an interruption, and a gain "
        "counts only once its range is known");
  }
  document.add(missing_counters(report));
  document.add(report.warnings, "warning: ");
}

}  // namespace

std::string time_cell(const Measurement& timed) {
  if (timed.samples_ns.size() < kLeastForInterval) {
    return duration_text(timed.median_ns());
  }
  return fmt::format("{} +-{:.1f}%", duration_text(timed.median_ns()),
                     50 * median_interval(timed.samples_ns).relative_width());
}

std::string speed_up_cell(const Result& result, const std::optional<Measurement>& baseline) {
  if (!baseline) {
    return "";
  }
  return fmt::format("{:.2f}x ({}t)", baseline->median_ns() / result.chosen.median_ns(),
                     baseline->config.threads);
}

std::optional<Interval> time_bounds(const Measurement& timed) {
  if (timed.modelled && !timed.modelled->range_ns.empty()) {
    const TimeRange& range = timed.modelled->range_ns;
    return Interval{timed.median_ns(), static_cast<double>(range[0]),
                    static_cast<double>(range[1])};
  }
  return timed.samples_ns.size() < kLeastForInterval
             ? std::nullopt
             : std::optional(median_interval(timed.samples_ns));
}

std::vector<std::string> counter_cells(const Measurement& timed) {
  const auto cell = [&counts = timed.counters](const char* name, double factor, const char* unit) {
    const auto count = std::ranges::find(counts, name, &Count::name);
    return count != counts.end() && count->value
               ? fmt::format("{:.2f}{}", factor * *count->value, unit)
               : "";
  };
  return {cell("ipc", 1, ""), cell("mac_per_cycle", 1, ""), cell("l1d_miss_rate", 100, "%"),
          cell("l2_miss_rate", 100, "%")};
}

std::string name_of(const Result& result) {
  return fmt::format("{} {} M={} {}{}", result.layer, result.phase, result.problem.m,
                     describe_format(result.problem),
                     result.point && !result.point->settings.empty()
                         ? " " + describe(result.point->settings)
                         : "");
}

std::string timing_line(Timing timing, const MachineKey& machine) {
  const std::string name = printable(describe(machine));
  switch (timing) {
    case Timing::emulated:
      return fmt::format("Emulated on {}. These times do not predict a board.", name);
    case Timing::modelled:
      return fmt::format("Modelled, not measured: {}.{}", name,
                         machine.model_version == 1
                             ? " Real boards take 1.4 to 3 times as long."
                             : " A board's time is likely to be in the range.");
    default:
      return fmt::format("Measured on {}.", name);
  }
}

Document summary_of(const Report& report) {
  Document document;
  if (!report.results.empty() || !report.passes.empty() || report.deployment) {
    document.add(timing_line(report.timing, report.machine));
    document.end_paragraph();
  }
  if (report.deployment) {
    add_deployment(document, report);
    return document;
  }
  if (!report.passes.empty()) {
    add_passes(document, report);
  } else if (report.sweep) {
    add_points(document, report);
  } else {
    document.add(times_table(report));
    document.add(configs_table(report));
    add_counters(document, report);
    document.add(races_text(report));
  }
  if (report.user_kernel) {
    add_kernel_points(document, *report.user_kernel);
  }
  add_notes(document, report);
  if (report.passes.empty()) {
    add_request(document, report);
  }
  return document;
}

}  // namespace rvvtune
