#include <algorithm>
#include <set>

#include "cli/commands.h"
#include "cli/config_choice.h"
#include "cli/console.h"
#include "cli/outputs.h"
#include "cli/signals.h"
#include "input/error.h"
#include "input/words.h"
#include "report/explanation.h"
#include "report/readable_json.h"
#include "report/result_json.h"

namespace rvvtune {
namespace {

struct BenchOptions {
  WorkloadOptions workload;
  Given config;
  Given threads;
  Given repeat;
  Given budget;
  Given peer;
  Given simulate;
  Given output;
  bool no_verify = false;
  bool explain = false;
  bool json = false;
};

// A problem, the config asked for, and after it the baselines that differ from that.
struct BenchCase {
  Job job;
  std::vector<std::string> twins;
  std::string name;
  std::vector<Config> configs;
  std::optional<std::size_t> default_place;
  std::optional<std::size_t> sglang_place;

  [[nodiscard]] Workload workload() const {
    return {{job.problem}, std::ranges::max(configs, {}, &Config::block_n).block_n};
  }

  std::size_t place_of(const Config& config) {
    if (std::ranges::count(configs, config) == 0) {
      configs.push_back(config);
    }
    return static_cast<std::size_t>(std::ranges::find(configs, config) - configs.begin());
  }
};

std::vector<BenchCase> cases_of(const Chosen& chosen, const ConfigChoice& choice,
                                const Target& target, bool with_baselines) {
  std::vector<BenchCase> cases;
  for (const WeightJobs& weight : chosen.weights) {
    for (const Job& job : weight.jobs) {
      const NamedChoice wanted = choice.for_problem(job.problem);
      BenchCase one{job, weight.twins, wanted.name, {wanted.config}, std::nullopt, std::nullopt};
      if (with_baselines) {
        const auto baseline = [&](const char* name) {
          Config config = named_config(name, target, job.problem, choice.threads_for(job.problem));
          config.placement = wanted.baseline_placement;
          return one.place_of(config);
        };
        one.default_place = baseline("default");
        one.sglang_place = baseline("sglang");
      }
      cases.push_back(std::move(one));
    }
  }
  return cases;
}

Effort effort_of(const BenchOptions& given, const Session& session, std::size_t cases) {
  constexpr std::int64_t kMostRepeats = 1'000'000;
  constexpr double kSecondsACase = 2;
  Effort effort{
      .seconds = kSecondsACase, .least_rounds = session.least_samples(cases), .stop = interrupted};
  if (given.budget) {
    effort.seconds = parse_seconds("--budget", *given.budget) / static_cast<double>(cases);
  }
  if (given.repeat) {
    effort.least_rounds = effort.most_rounds =
        static_cast<std::size_t>(parse_integer("--repeat", *given.repeat, 1, kMostRepeats));
  }
  return effort;
}

std::optional<OpenBlas> load_peer(const Given& name, const std::vector<BenchCase>& cases,
                                  Session& session) {
  if (!name) {
    return std::nullopt;
  }
  choose("peer", *name, {"openblas"});
  if (session.modelled()) {
    throw InputError(
        "--peer is timed on this machine, so it cannot go with --simulate; with scripts/run, add "
        "--native");
  }
  for (const BenchCase& one : cases) {
    if (one.job.problem.dtype != RVVGEMM_FP32 || one.job.problem.x_type != RVVGEMM_TYPE_FP32) {
      throw InputError("--peer openblas has FP32 only; give --dtype fp32");
    }
  }
  OpenBlas peer;
  if (!peer.uses_openmp() && cases.front().configs.front().threads > 1) {
    session.warn(
        "this OpenBLAS has its own threads, which compete with ours; install libopenblas0-openmp");
  }
  return peer;
}

Outcome run_case(CostSource& source, const BenchCase& one, const Effort& effort, bool verify,
                 const std::optional<OpenBlas>& peer) {
  const Problem& problem = one.job.problem;
  const Config& config = one.configs.front();
  Outcome outcome{one.job, one.twins, one.name, {}, std::nullopt, std::nullopt, std::nullopt};
  outcome.extra["pack_ns"] = source.pack_ns(problem, config);
  if (verify) {
    outcome.verdict = source.verify(problem, config);
  }
  // Before the samples, which mend the team if the peer has changed it.
  const std::optional<Verdict> of_peer =
      peer && verify ? std::optional(peer->verify(problem, config.threads)) : std::nullopt;
  source.open(one.workload(), 0);
  const std::vector<Measurement> all = source.measure(problem, one.configs, effort);
  outcome.chosen = all.front();
  if (one.default_place && one.sglang_place) {
    outcome.default_config = all[*one.default_place];
    outcome.sglang = all[*one.sglang_place];
  }
  if (peer) {
    Json& json = outcome.extra["peer"] = {
        {"name", "openblas"}, {"build", peer->build()}, {"threads", config.threads}};
    json["verified"] = of_peer && of_peer->passed();
    if (of_peer && !of_peer->passed()) {
      json["failure"] = of_peer->comparison.first_failure;
    }
    json.update(measurement_json(problem, all.back()));
    json["config"] = {{"threads", config.threads}};
  }
  return outcome;
}

int bench(const BenchOptions& given) {
  Session session(given.simulate, given.explain);
  const std::optional<int> threads = parse_threads(given.threads);
  const ConfigChoice choice(session, given.config.value_or("default"), threads);
  const bool replays = choice.is_report() && !given.workload.any();
  const Chosen chosen =
      replays ? choice.jobs_of_report(given.workload.cache) : given.workload.choose_jobs();

  // The form for profilers: the one call, and nothing else that would show in a profile.
  const bool bare = given.no_verify && threads == 1 && given.repeat == "1" && !given.peer;
  const std::vector<BenchCase> cases = cases_of(chosen, choice, session.target(), !bare);
  Effort effort = effort_of(given, session, cases.size());
  effort.bare = bare;
  // It may replace the report of --config: that is how a baseline is renewed.
  const Outputs outputs({{kTheReport, given.output}}, {{"the model's config", chosen.model_file}},
                        given.json);
  const std::optional<OpenBlas> peer = load_peer(given.peer, cases, session);

  std::set<int> counts;
  int most_threads = 1;
  for (const BenchCase& one : cases) {
    counts.insert(one.configs.front().threads);
    most_threads =
        std::max(most_threads, std::ranges::max(one.configs, {}, &Config::threads).threads);
  }
  constexpr double kVerifySeconds = 1;
  constexpr double kRoofSeconds = 0.3;
  CostSource& source = session.start(most_threads, kVerifySeconds, peer ? &*peer : nullptr);
  for (const BenchCase& one : cases) {
    require_room(source, one.workload(), source.exact() ? 0 : one.job.problem.weight_bytes());
  }

  catch_interrupts();
  const std::vector<int> roof_threads(counts.begin(), counts.end());
  const auto roofs =
      bare ? std::nullopt : source.roofs(dtypes_of(chosen.weights), roof_threads, kRoofSeconds);
  std::vector<Json> results;
  for (const BenchCase& one : cases) {
    if (results.empty() || !interrupted()) {
      if (cases.size() > 1) {
        print_progress(one.job.layer + " " + describe(one.job.problem),
                       static_cast<double>(results.size()) / static_cast<double>(cases.size()),
                       std::nullopt);
      }
      Outcome outcome = run_case(source, one, effort, !given.no_verify, peer);
      outcome.threads = choice.threads_for(one.job.problem);
      results.push_back(result_json(outcome, roofs));
    }
  }
  const Report report =
      session.make_report("bench",
                          {{"model", chosen.model.empty() ? Json() : Json(chosen.model)},
                           {"roofs", roofs ? roofs_json(*roofs) : Json()}},
                          results);
  outputs.write({{kTheReport, readable_json(whole_json(report))}});
  const int status = show_report(report, outputs.prints_json());
  for (const Result& result : report.results) {
    print_result(outputs.prints_json() ? "" : explanation_of(result));
  }
  return status;
}

}  // namespace

Command add_bench(CLI::App& command) {
  const auto given = std::make_shared<BenchOptions>();
  given->workload.add_to(command);
  add_given(command, "--config", given->config, "CONFIG",
            "default, sglang, settings such as kb=128,unroll=4,tile=6x4v, or a report");
  add_given(command, "--threads", given->threads, "N", "For the config and both baselines");
  add_given(command, "--cache", given->workload.cache, "MODE", "cold (default) or warm weights");
  add_given(
      command, "--repeat", given->repeat, "N",
      "Samples (default: enough for compare, and more until the interval is tight or time is up)");
  add_given(command, "--budget", given->budget, "TIME",
            "For all the sampling (default: 2s a problem)");
  command.add_flag("--no-verify", given->no_verify, "Skip the check against FP64");
  add_given(command, "--peer", given->peer, "NAME", "openblas: time it too, interleaved");
  add_simulate(command, given->simulate);
  command.add_flag("--explain", given->explain,
                   "With --simulate: the tile's instructions, spills and cycles a K step");
  add_given(command, "--output", given->output, "FILE", "Write the report; - is stdout");
  command.add_flag("--json", given->json, "Print the report in place of the table");
  return [given] { return bench(*given); };
}

}  // namespace rvvtune
