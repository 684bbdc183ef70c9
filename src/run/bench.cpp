#include "measure/openblas.h"
#include "output/console.h"
#include "run/runs.h"
#include "run/signals.h"

namespace rvvtune {
namespace {

// A problem, the config asked for, and after it the baselines that differ from that.
struct BenchCase {
  Result asked;
  std::vector<Config> configs;
  std::optional<std::size_t> default_place;
  std::optional<std::size_t> sglang_place;

  [[nodiscard]] Workload workload() const {
    return {{asked.problem}, std::ranges::max(configs, {}, &Config::block_n).block_n};
  }
};

std::vector<BenchCase> cases_of(const Chosen& chosen, const ConfigChoice& choice,
                                const Target& target, bool with_baselines) {
  std::vector<BenchCase> cases;
  for (const WeightJobs& weight : chosen.weights) {
    for (const Job& job : weight.jobs) {
      const NamedChoice wanted = choice.for_problem(job.problem);
      BenchCase one{Result(job), {wanted.config}, std::nullopt, std::nullopt};
      one.asked.twins = weight.twins;
      one.asked.config_name = wanted.name;
      one.asked.threads = choice.threads_for(job.problem);
      if (with_baselines) {
        const auto baseline = [&](const char* name) {
          Config config = named_config(name, target, job.problem, one.asked.threads);
          config.placement = wanted.baseline_placement;
          return add_once(one.configs, config);
        };
        one.default_place = baseline("default");
        if (job.problem.has_sglang_kernel()) {
          one.sglang_place = baseline("sglang");
        }
      }
      cases.push_back(std::move(one));
    }
  }
  return cases;
}

std::unique_ptr<OpenBlas> load_openblas(const std::vector<BenchCase>& cases, Session& session) {
  for (const BenchCase& one : cases) {
    if (one.asked.problem.format().stored != RVVGEMM_TYPE_FP32 ||
        one.asked.problem.x_type != RVVGEMM_TYPE_FP32) {
      throw InputError("--peer openblas has FP32 only; give --dtype fp32");
    }
    if (!one.asked.problem.routing.is_dense()) {
      throw InputError("--peer openblas has no call for experts; choose other layers with --shape");
    }
  }
  auto peer = std::make_unique<OpenBlas>();
  if (!peer->uses_openmp() && cases.front().configs.front().threads > 1) {
    session.warn(
        "this OpenBLAS has its own threads, which compete with ours; install libopenblas0-openmp");
  }
  return peer;
}

Result run_case(CostSource& source, const BenchCase& one, const Effort& effort, bool verify,
                const OpenBlas* peer, const std::optional<Roofs>& roofs) {
  Result result = one.asked;
  const Config& config = one.configs.front();
  result.pack_ns = source.pack_ns(result.problem, config);
  const auto verdict = verify ? std::optional(source.verify(result.problem, config)) : std::nullopt;
  // Before the samples, which mend the team if the peer has changed it.
  const std::string failure =
      peer != nullptr && verify
          ? peer->verify(result.problem, config.threads).comparison.first_failure
          : "";
  source.open(one.workload(), 0);
  const std::vector<Measurement> all = source.measure(result.problem, one.configs, effort);
  result.chosen = all.front();
  if (one.default_place) {
    result.default_config = all[*one.default_place];
  }
  if (one.sglang_place) {
    result.sglang = all[*one.sglang_place];
  }
  if (peer != nullptr) {
    result.peer = {"openblas", peer->build(), verify && failure.empty(), failure, all.back()};
  } else if (effort.peer) {
    result.ggml = all.back();
  }
  result.complete(verdict, roofs);
  return result;
}

}  // namespace

Report run_bench(Session& session, const Chosen& chosen, const ConfigChoice& choice,
                 const BenchRequest& request) {
  if (session.kernel() != nullptr) {
    Report report = run_sweep(session, chosen, choice, request, {});
    report.command = "bench";
    return report;
  }
  constexpr double kSecondsACase = 2;
  const std::vector<BenchCase> cases = cases_of(chosen, choice, session.target(), !request.bare);
  const auto count = static_cast<double>(cases.size());
  session.note_short_budget(request.budget_seconds, cases.size());
  Effort effort{.seconds = request.budget_seconds.value_or(kSecondsACase * count) / count,
                .least_rounds = request.repeat.value_or(session.least_samples(cases.size())),
                .most_rounds = request.repeat.value_or(Effort().most_rounds),
                .bare = request.bare};
  const std::unique_ptr<OpenBlas> peer = request.openblas ? load_openblas(cases, session) : nullptr;

  std::vector<int> counts;
  int most_threads = 1;
  for (const BenchCase& one : cases) {
    counts.push_back(one.configs.front().threads);
    most_threads =
        std::max(most_threads, std::ranges::max(one.configs, {}, &Config::threads).threads);
  }
  constexpr double kVerifySeconds = 1;
  constexpr double kRoofSeconds = 0.3;
  CostSource& source = session.start(most_threads, kVerifySeconds, peer.get());
  for (const BenchCase& one : cases) {
    require_room(source, one.workload(), source.exact() ? 0 : one.asked.problem.matrix_bytes());
  }

  catch_interrupts();
  const auto roofs = request.bare
                         ? std::nullopt
                         : source.roofs(chosen.dtypes(), sorted_once(counts), kRoofSeconds);
  std::vector<Result> results;
  for (const BenchCase& one : cases) {
    if (results.empty() || !interrupted()) {
      if (cases.size() > 1) {
        print_progress(one.asked.layer + " " + describe(one.asked.problem),
                       static_cast<double>(results.size()) / count);
      }
      effort.stop = session.stop_after(request.budget_seconds,
                                       static_cast<double>(results.size() + 1) / count);
      const Config& config = one.configs.front();
      if (peer) {
        effort.peer = {.threads = config.threads};
      } else if (session.races_ggml()) {
        effort.peer = ggml_config(session.target(), one.asked.threads, config.placement);
      }
      results.push_back(run_case(source, one, effort, request.verify, peer.get(), roofs));
    }
  }
  return session.make_report("bench", chosen, roofs, results);
}

}  // namespace rvvtune
