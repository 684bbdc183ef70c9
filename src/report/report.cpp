#include "report/report.h"

#include <climits>
#include <cmath>
#include <map>

#include "input/error.h"
#include "input/words.h"
#include "machine/statistics.h"

namespace rvvtune {
namespace {

std::string text_or_empty(const Field& field, std::string_view key) {
  const auto found = field.find(key);
  return found ? found->text() : "";
}

int integer_or_zero(const Field& field, std::string_view key) {
  const auto found = field.find(key);
  return found ? static_cast<int>(found->integer(0, INT_MAX)) : 0;
}

Timed read_timed(const Field& field) {
  constexpr double kLeastNs = 1e-3;
  constexpr double kMostNs = 1e18;
  Timed timed;
  timed.kernel = text_or_empty(field, "kernel");
  if (const auto config = field.find("config"); config && names_known_values(*config)) {
    timed.config = read_config(*config);
  }
  for (const Field& sample : field["samples_ns"].items()) {
    timed.samples_ns.push_back(sample.number());
    if (sample.number() < kLeastNs || sample.number() > kMostNs) {
      throw InputError("{}: {} ns is no time that a call can take", sample.place(),
                       sample.number());
    }
  }
  if (timed.samples_ns.empty()) {
    throw InputError("{}: there are no samples", field["samples_ns"].place());
  }
  timed.median_ns = median(timed.samples_ns);
  if (const auto yardstick = field.find("yardstick")) {
    timed.yardstick = read_yardstick(*yardstick);
  }
  return timed;
}

std::optional<Timed> read_optional(const std::optional<Field>& parent, std::string_view key) {
  const auto field = parent ? parent->find(key) : std::nullopt;
  return field ? std::optional(read_timed(*field)) : std::nullopt;
}

Result read_result(const Field& field) {
  const auto verified = field.find("verified");
  const auto threads = field.find("threads");
  const bool skipped = field.json().contains("verification") && !field.find("verification");
  const auto peer = field.find("peer");
  const auto peer_verified = peer ? peer->find("verified") : std::nullopt;
  return {.layer = text_or_empty(field, "layer"),
          .phase = text_or_empty(field, "phase"),
          .problem = read_problem(field),
          .config_name = text_or_empty(field, "config_name"),
          .threads =
              threads ? std::optional(static_cast<int>(threads->integer(1, rvvgemm::kMaxThreads)))
                      : std::nullopt,
          .chosen = read_timed(field),
          .verified = verified ? std::optional(verified->boolean()) : std::nullopt,
          .skipped_verification = skipped,
          .default_config = read_optional(field.find("baselines"), "default"),
          .sglang = read_optional(field.find("baselines"), "sglang"),
          .peer = read_optional(field, "peer"),
          .peer_failed = peer_verified && !peer_verified->boolean() && !skipped,
          .json = field.json(),
          .place = field.place()};
}

}  // namespace

std::vector<std::pair<std::string_view, const Timed*>> Result::baselines() const {
  std::vector<std::pair<std::string_view, const Timed*>> present;
  if (sglang) {
    present.emplace_back("sglang", &*sglang);
  }
  if (default_config) {
    present.emplace_back("default", &*default_config);
  }
  return present;
}

std::vector<Trial> Result::trials() const {
  std::vector<Trial> known;
  for (const Field& trial : list("trials")) {
    if (names_known_values(trial["config"])) {
      known.push_back(read_trial(trial));
    }
  }
  return known;
}

MachineKey read_machine_key(const Field& machine) {
  return {text_or_empty(machine, "core"),
          integer_or_zero(machine, "vlen"),
          integer_or_zero(machine, "cores"),
          text_or_empty(machine, "board_profile"),
          integer_or_zero(machine, "model_version"),
          text_or_empty(machine, "former_core")};
}

// Two cores that have names now are told apart, though both were "unknown" once.
bool MachineKey::operator==(const MachineKey& other) const {
  const auto was_called = [](const MachineKey& now, const MachineKey& then) {
    return !now.former_core.empty() && now.former_core == then.core;
  };
  return (core == other.core || was_called(*this, other) || was_called(other, *this)) &&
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
  for (const Field& result : root["results"].items()) {
    report.results.push_back(read_result(result));
  }
  json.erase("results");
  report.json = std::move(json);
  return report;
}

Report load_report(const std::filesystem::path& path) {
  return parse_report(read_json(path, kMostReportBytes), path.string());
}

Json whole_json(const Report& report) {
  Json json = report.json;
  Json& results = json["results"] = Json::array();
  for (const Result& result : report.results) {
    results.push_back(result.json);
  }
  return json;
}

std::optional<std::string> Report::text_at(const char* pointer) const {
  const Json::json_pointer path(pointer);
  const bool known = json.contains(path) && json.at(path).is_string();
  return known ? std::optional(json.at(path).get<std::string>()) : std::nullopt;
}

std::optional<std::string> interruption_note(const Report& report) {
  if (!report.interrupted()) {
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
  if (first.machine != second.machine) {
    throw InputError("the machines differ: {} is from {} and {} is from {}; {}", first.origin,
                     describe(first.machine), second.origin, describe(second.machine), way_out);
  }
}

void require_one_layout_a_weight(const std::vector<Result>& results) {
  const auto layout_of = [](const Result& result) {
    const Config& config = *result.chosen.config;
    return fmt::format("block_n {} ({}) in {}", config.block_n,
                       parameter_named("format").text(config.format), result.place);
  };
  std::map<WeightKey, const Result*> first_of;
  for (const Result& result : results) {
    if (result.verified != true || !result.chosen.config) {
      continue;
    }
    const Result& first = *first_of.try_emplace(result.problem.weight_key(), &result).first->second;
    if (!first.chosen.config->same_layout(*result.chosen.config)) {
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
        other != problem);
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
