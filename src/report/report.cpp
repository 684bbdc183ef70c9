#include "report/report.h"

#include <cmath>

#include "report/readable_json.h"

namespace rvvtune {

MachineKey read_machine_key(const Field& machine) {
  MachineKey key;
  const RecordReader read{machine};
  read("core", key.core);
  read("vlen", key.vlen);
  read("cores", key.cores);
  read("board_profile", key.board_profile);
  read("model_version", key.model_version);
  return key;
}

template <class Io>
static void fields(Io& io, Build& build) {
  io("version", build.version);
  io("id", build.id);
  io("compiler", build.compiler);
  io("llvm_mca", build.llvm_mca);
}

// Two cores that have names now are told apart, though both were "unknown" once.
bool MachineKey::operator==(const MachineKey& other) const {
  return (rvvgemm::is_same_core(core, other.core) || rvvgemm::is_same_core(other.core, core)) &&
         std::tie(vlen, cores, board_profile, model_version) ==
             std::tie(other.vlen, other.cores, other.board_profile, other.model_version);
}

std::string describe(const MachineKey& machine) {
  std::string text = fmt::format("{}, {} cores", machine.core, machine.cores);
  text += machine.vlen != 0 ? fmt::format(", VLEN {}", machine.vlen) : "";
  if (!machine.board_profile.empty()) {
    text += fmt::format(" (profile {}, model {})", machine.board_profile, machine.model_version);
  }
  return text;
}

Report parse_report(Json json, const std::string& origin) {
  if (!json.is_object() || !json.contains("schema_version")) {
    throw InputError("{}: not a report of rvvgemm-tune: it has no schema_version", origin);
  }
  const Field root(json, origin);
  if (const auto version = root["schema_version"].integer(1, INT_MAX); version > kSchemaVersion) {
    throw InputError("{}: schema_version {} is newer than this program's {}; upgrade rvvgemm-tune",
                     origin, version, kSchemaVersion);
  }
  Report report;
  report.origin = origin;
  report.timing =
      static_cast<Timing>(choose("timing in " + origin, root["timing"].text(), kTimingNames));
  report.machine = read_machine_key(root["machine"]);
  const RecordReader read{root};
  read("command", report.command);
  read("created", report.created);
  read("build", report.build);
  read("interrupted", report.interrupted);
  read("warnings", report.warnings);
  read("model", report.model);
  read("notes", report.notes);
  read("engine", report.engine);
  read("guessed", report.guessed);
  read("roofs", report.roofs);
  read("sweep", report.sweep);
  read("user_kernel", report.user_kernel);
  read("ggml", report.ggml);
  read("deployment", report.deployment);
  read.required("results", report.results);
  if (const auto shard = root.find("shard")) {
    report.shard = read_shard(*shard);
  }
  report.passes = read_passes(root.list("passes"), report.notes);
  json.erase("results");
  report.frame = std::move(json);
  return report;
}

Report load_report(const std::filesystem::path& path) {
  return parse_report(read_json(path, kMostReportBytes), path.string());
}

Json whole_json(const Report& report) {
  Json json = report.frame;
  json["results"] = json_of(report.results);
  return json;
}

std::string report_text(const Report& report) { return readable_json(whole_json(report)); }

std::optional<std::string> interruption_note(const Report& report) {
  if (!report.interrupted) {
    return std::nullopt;
  }
  return report.origin + " is from an interrupted run, so it may lack problems and samples";
}

void require_same_timing(const Report& first, const Report& second, std::string_view way_out) {
  if (first.timing != second.timing) {
    throw InputError("the kinds of timing differ: {} is {} and {} is {}, and the two never mix; {}",
                     first.origin, first.timing_name(), second.origin, second.timing_name(),
                     way_out);
  }
}

void require_same_machine(const Report& first, const Report& second, std::string_view way_out) {
  if (first.timing == Timing::modelled && second.timing == Timing::modelled &&
      first.machine.model_version != second.machine.model_version) {
    const Report& older =
        first.machine.model_version < second.machine.model_version ? first : second;
    throw InputError(
        "{} is from version {} of the model and {} from version {}. The same code gets other times "
        "in each, so a difference would say nothing of the kernels. Model the older one's configs "
        "again with bench --simulate {} --config {} --output FILE; {}",
        first.origin, first.machine.model_version, second.origin, second.machine.model_version,
        older.machine.simulated_as(), older.origin, way_out);
  }
  if (first.machine != second.machine) {
    throw InputError("the machines differ: {} is from {} and {} is from {}; {}", first.origin,
                     describe(first.machine), second.origin, describe(second.machine), way_out);
  }
}

void require_one_layout_a_weight(const std::vector<Result>& results) {
  const auto layout_of = [](const Result& result) {
    const Config& config = result.chosen.config;
    return fmt::format("block_n {} ({}) in {}", config.block_n,
                       parameter_named("format").text(config.format), result.place);
  };
  std::map<WeightKey, const Result*> first_of;
  for (const Result& result : results) {
    if (result.verified != true || !is_known(result.chosen.config)) {
      continue;
    }
    const Result& first = *first_of.try_emplace(result.problem.weight_key(), &result).first->second;
    if (!first.chosen.config.same_layout(result.chosen.config)) {
      throw InputError(
          "the weight of {} has two layouts, {} and {}, and a weight is packed once; tune its "
          "batch sizes in one run",
          describe(result.problem), layout_of(first), layout_of(result));
    }
  }
}

const Result* nearest_result(const Report& report, const Problem& problem) {
  const auto apart = [&](const Result& result) {
    const Problem& other = result.problem;
    return std::tuple(
        (other.m == 1) != (problem.m == 1),
        std::abs(std::log(static_cast<double>(other.m) / static_cast<double>(problem.m))),
        other != problem, result.point ? result.chosen.median_ns() : 0);
  };
  const Result* nearest = nullptr;
  for (const Result& result : report.results) {
    if (result.problem.same_weight(problem) &&
        (nearest == nullptr || apart(result) < apart(*nearest))) {
      nearest = &result;
    }
  }
  return nearest;
}

}  // namespace rvvtune
