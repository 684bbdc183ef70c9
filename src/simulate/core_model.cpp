#include "simulate/core_model.h"

#include <fstream>

#include "input/hash.h"
#include "input/record.h"

namespace rvvtune {

template <class Io>
static void fields(Io& io, CoreCost& cost) {
  io.required("cycles", cost.cycles);
  io.required("vector_cycles", cost.issue.vector_cycles);
  io.required("vector_loads", cost.issue.vector_loads);
  io.required("registers_loaded", cost.issue.registers_loaded);
  io.required("early_loads", cost.issue.early_loads);
  io.required("late_loads", cost.issue.late_loads);
  io.required("iterations", cost.issue.iterations);
  io.required("mix", cost.mix);
}

namespace {

// The checksum covers the file's name too, which says what code and what model the cost is for.
std::string cache_line(const std::filesystem::path& file, const std::string& probe,
                       const CoreCost& cost) {
  Json entry = {{"probe", probe}, {"cost", json_of(cost)}};
  entry["checksum"] = stable_hash(file.filename().string() + json_text(entry, -1));
  return json_text(entry, -1);
}

// Each build leaves a file, so those that have not been written for this long go.
void forget_old_builds(const std::filesystem::path& folder) {
  constexpr std::chrono::days kKept{14};
  std::error_code ignored;
  for (const auto& entry : std::filesystem::directory_iterator(folder, ignored)) {
    if (entry.path().extension() == ".jsonl" &&
        entry.last_write_time(ignored) < std::filesystem::file_time_type::clock::now() - kKept) {
      std::filesystem::remove(entry, ignored);
    }
  }
}

}  // namespace

void add_scaled(Terms& terms, Probe probe, std::int64_t Probe::* field, std::int64_t unit,
                double times) {
  const std::int64_t units = probe.*field / unit;
  if (units <= 2) {
    terms[probe] += times;
    return;
  }
  probe.*field = probe.*field % unit + unit;
  terms[probe] -= times * static_cast<double>(units - 2);
  probe.*field += unit;
  terms[probe] += times * static_cast<double>(units - 1);
}

CoreModel::CoreModel(Tools tools, const std::filesystem::path& cache_folder)
    : tools_(std::move(tools)), pipeline_(tools_) {
  code_hash_ = stable_hash(read_file(tools_.probe_program, kMostReportBytes));
  if (cache_folder.empty()) {
    return;
  }
  const std::string model = fmt::format("{} {} {} {}", kModelVersion, tools_.llvm_version,
                                        fmt::join(tools_.llvm_target, " "), tools_.emulator.back());
  cache_ = cache_folder / fmt::format("{}-{}.jsonl", code_hash_, stable_hash(model));
  std::error_code ignored;
  std::filesystem::create_directories(cache_folder, ignored);
  forget_old_builds(cache_folder);

  std::ifstream file(cache_);
  for (std::string line; std::getline(file, line);) {
    try {
      const Json entry = parse_json(line, "the cache");
      const Field field(entry, "the cache");
      const std::string probe = field["probe"].text();
      if (auto cost = read_as<CoreCost>(field["cost"]); line == cache_line(cache_, probe, cost)) {
        known_[probe] = std::move(cost);
      }
    } catch (const InputError&) {
      continue;  // torn by a killed process; its probe is traced again
    }
  }
}

void CoreModel::learn(const std::vector<const Terms*>& all) {
  std::set<Probe> ours;
  std::set<Probe> users;
  for (const Terms* terms : all) {
    for (const auto& [probe, times] : *terms) {
      if (!known_.contains(probe_text(probe))) {
        (probe.method == RVVGEMM_METHOD_USER ? users : ours).insert(probe);
      }
    }
  }
  trace(tools_.user_probe_program, users);
  trace(tools_.probe_program, ours);
  for (const Probe& probe : ours) {
    const std::string text = probe_text(probe);
    std::ofstream(cache_, std::ios::app) << cache_line(cache_, text, known_.at(text)) + '\n';
  }
}

void CoreModel::trace(const std::string& program, const std::set<Probe>& unknown) {
  if (unknown.empty()) {
    return;
  }
  const std::vector<Probe> probes(unknown.begin(), unknown.end());
  const std::vector<CoreCost> costs = pipeline_.run(trace_probes(tools_, program, probes));
  for (std::size_t i = 0; i < probes.size(); ++i) {
    known_[probe_text(probes[i])] = costs[i];
  }
}

CoreCost CoreModel::cost(const Terms& terms) {
  learn({&terms});
  CoreCost total;
  for (const auto& [probe, times] : terms) {
    total.add(known_.at(probe_text(probe)), times);
  }
  return total;
}

}  // namespace rvvtune
