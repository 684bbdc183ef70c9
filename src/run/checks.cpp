// Tries whether kernels and counters work on this machine.
#include "machine/memory.h"
#include "measure/edge_cases.h"
#include "output/console.h"
#include "run/runs.h"

namespace rvvtune {

std::vector<Check> edge_checks(const Target& target, const std::vector<Format>& formats,
                               int threads) {
  std::vector<Check> checks;
  for (const Format& format : formats) {
    problem_of({"edge", 1, rvvgemm::format_of(format.dtype).k_unit()}, format, 1,
               false);  // throws if the format is impossible
    for (Config config : every_kernel(target, format)) {
      config.threads = threads;
      for (const Problem& problem : edge_problems(config, format)) {
        checks.push_back({"edges", problem, config});
      }
    }
  }
  return checks;
}

// Whole on silicon, up to minutes of work. QEMU would take hours over a model.
double verification_macs(const Machine& machine) {
  return reference_macs(machine, machine.emulated ? 3 : 60);
}

PinnedForChecks::PinnedForChecks(const Machine& machine, const std::vector<Check>& checks)
    : team(machine.topology,
           std::min(machine.target.threads, std::ranges::max(checks, {}, [](const Check& one) {
                                              return one.config.threads;
                                            }).config.threads)) {
  team.get_ready(static_cast<Placement>(checks.front().config.placement), 1);
}

void run_checks(const Machine& machine, std::vector<Check>& checks) {
  const double most_macs = verification_macs(machine);
  for (const Check& check : checks) {
    if (check.layer != "edges" && !check.real) {
      const Problem reduced = reduced_problem(check.problem, check.config, most_macs);
      require_memory(std::max({check.problem.operand_bytes(), verification_bytes(reduced),
                               Verifier::kKeptBytes}),
                     describe(check.problem));
    }
  }
  PinnedForChecks pinned(machine, checks);
  Verifier verifier(most_macs);
  for (Check& check : checks) {
    check.kernel = kernel_of(machine.target, check.problem, check.config);
    if (!check.real) {
      print_progress(
          "verifying " + describe(check.problem),
          static_cast<double>(&check - checks.data()) / static_cast<double>(checks.size()),
          std::nullopt);
      pinned.team.get_ready(static_cast<Placement>(check.config.placement), 1);
      check.verdict = verifier.verify(check.problem, check.config);
    }
  }
}

std::vector<Check> run_kernel_checks(const Session& session, const Chosen& chosen,
                                     const ConfigChoice& choice, UserKernel& kernel) {
  constexpr double kVerifySeconds = 1;
  std::vector<Check> checks;
  const std::vector<KernelPoint>& points = kernel.record().points;
  for (std::size_t point = 0; point < points.size(); ++point) {
    kernel.run(point, session.target().threads, kVerifySeconds, [&](CostSource& source) {
      for (const Job& job : chosen.jobs()) {
        const Config config = choice.on_user_tile(job.problem);
        checks.push_back({job.layer, job.problem, config,
                          fmt::format("{} {}", kernel_of(session.target(), job.problem, config),
                                      describe(points[point].macros)),
                          source.verify(job.problem, config)});
      }
      return std::nullopt;
    });
  }
  return checks;
}

std::vector<Count> try_counters(const Machine& machine) {
  constexpr std::size_t kCalls = 10;
  const Problem problem{.m = 8, .n = 64, .k = 256};
  const Config config = named_config("default", machine.target, problem, 1);
  Team team(machine.topology, 1);
  Counters counters(events_for(machine.board), team.thread_ids());
  Rig({problem, config.block_n, 0}, team).count_calls(problem, config, kCalls, counters);
  return counters.read();
}

}  // namespace rvvtune
