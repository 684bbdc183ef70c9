// The JSON of a report, which docs/report.schema.json describes.
#include "input/record.h"
#include "report/report.h"
#include "result/request_time.h"

namespace rvvtune {

constexpr int kSchemaVersion = 1;

template <class Io>
static void fields(Io& io, BoundedSearch& search) {
  fields(io, static_cast<SearchSettings&>(search));
  io("budget_seconds", search.budget_seconds);
  io("most_trials", search.most_trials);
}

// A report has the fields of its own command, and no others.
template <class Io>
static void fields(Io& io, RunRecord& run) {
  const bool has_passes = Io::kReads || !run.passes.empty();
  io.if_set("command", run.command);
  io("created", run.created);
  io("machine", run.machine);
  io("interrupted", run.interrupted);
  io("warnings", run.warnings);
  io.if_set("ggml", run.ggml);
  io("model", run.model);
  if (has_passes) {
    io("engine", run.engine);
    io("guessed", run.guessed);
    io.derived("scope", [] { return std::string(kPassScope); });
  }
  io("notes", run.notes);
  if (Io::kReads || run.search || !run.merged_from.empty()) {
    io("shard", run.shard);
    io("resumed_trials", run.resumed_trials);
    io("search", run.search);
  }
  io("roofs", run.roofs);
  if (has_passes) {
    io.by(
        run.passes,
        [&run](const Field& field) { return read_passes(field.list("passes"), run.notes); },
        passes_json);
  }
  io.if_set("user_kernel", run.user_kernel);
  io.if_set("sweep", run.sweep);
  io.if_set("deployment", run.deployment);
  io.if_set("merged_from", run.merged_from);
}

template <class Io>
static void fields(Io& io, Report& report) {
  io.derived("schema_version", [] { return kSchemaVersion; });
  io.word("timing", report.timing, kTimingNames);
  io("build", report.build);
  fields(io, static_cast<RunRecord&>(report));
  if (const auto request = request_time(report.results); Io::kReads || request) {
    io.derived("request", [&] { return request; });
  }
  io.required("results", report.results);
}

Report parse_report(const Json& json, const std::string& origin) {
  if (!json.is_object() || !json.contains("schema_version")) {
    throw InputError("{}: not a report of rvvgemm-tune: it has no schema_version", origin);
  }
  const Field root(json, origin);
  if (const auto version = root["schema_version"].integer(1, INT_MAX); version > kSchemaVersion) {
    throw InputError("{}: schema_version {} is newer than this program's {}; upgrade rvvgemm-tune",
                     origin, version, kSchemaVersion);
  }
  for (const char* const required : {"timing", "machine"}) {
    static_cast<void>(root[required]);
  }
  auto report = read_as<Report>(root);
  report.origin = origin;
  return report;
}

Report load_report(const std::filesystem::path& path) {
  return parse_report(read_json(path, kMostReportBytes), path.string());
}

std::string report_text(const Report& report) { return readable_json(json_of(report)); }

}  // namespace rvvtune
