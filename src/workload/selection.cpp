#include "workload/selection.h"

#include <algorithm>
#include <functional>

#include "input/error.h"
#include "input/words.h"

namespace rvvtune {
namespace {

enum class Wanted : std::uint8_t { no, at_one_row, yes, by_name };

std::vector<Wanted> wanted_layers(const std::vector<Layer>& layers,
                                  const std::vector<std::string>& shapes) {
  std::vector<std::string> names;
  const auto names_of = [](const Layer& layer) {
    return std::array{layer.name, layer.role, fused_role(layer.role)};
  };
  for (const Layer& layer : layers) {
    for (const std::string& name : names_of(layer)) {
      add_once(names, name);
    }
  }
  names.insert(names.end(), {"gemv", "all"});

  std::vector<Wanted> wanted(layers.size(), Wanted::no);
  for (const std::string& shape : shapes) {
    const std::string& name = names[choose("shape", shape, names)];
    for (std::size_t i = 0; i < layers.size(); ++i) {
      if (contains(names_of(layers[i]), name)) {
        wanted[i] = Wanted::by_name;
      } else if (name == "all") {
        wanted[i] = std::max(wanted[i], Wanted::yes);
      } else if (name == "gemv" && !layers[i].is_head()) {
        wanted[i] = std::max(wanted[i], Wanted::at_one_row);
      }
    }
  }
  return wanted;
}

std::vector<Job> jobs_of(const Layer& layer, Wanted wanted, const Format& format,
                         const Selection& selection) {
  const auto calls = static_cast<double>(layer.calls());
  const auto prompt = static_cast<double>(selection.tokens.prompt);
  const auto generated = static_cast<double>(selection.tokens.generated);
  std::vector<Job> jobs;
  std::vector<std::int64_t> rows = selection.rows;
  const std::int64_t decode_rows = selection.decode_rows;
  if (layer.is_head()) {
    // Prefill needs the logits of its last token only, so both phases have the one problem. Whoever
    // names lm_head and gives batch sizes gets those too.
    jobs.push_back({layer.name, selection.decode && decode_rows == 1 ? "decode" : "prefill",
                    problem_of(layer, format, 1, selection.cold),
                    (decode_rows == 1 ? generated : 0) + 1});
    std::erase_if(rows, [&](std::int64_t m) {
      return m == 1 || (wanted != Wanted::by_name && m != decode_rows);
    });
  } else if (wanted == Wanted::at_one_row) {
    rows = {1};
  } else if (rows.empty()) {
    rows = {kPrefillRows, 1};
    rows.resize(selection.engine.most_rows != 0 ? 3 : 2, selection.engine.most_rows);
  }
  std::erase_if(rows, [&](std::int64_t m) {
    return m == decode_rows ? !selection.decode : !selection.prefill;
  });
  std::ranges::sort(rows, std::greater());

  // The prompt is shared evenly between the other batch sizes.
  const auto batches =
      static_cast<double>(std::ssize(rows) - std::ranges::count(rows, decode_rows));
  for (const std::int64_t tokens : rows) {
    Job job{layer.name, tokens == decode_rows ? "decode" : "prefill",
            problem_of(layer, format, tokens, selection.cold),
            calls * (tokens == decode_rows ? generated
                                           : prompt / batches / static_cast<double>(tokens))};
    if (!jobs.empty() && jobs.back().problem == job.problem) {
      job.calls += jobs.back().calls;
      jobs.pop_back();
    }
    jobs.push_back(job);
  }
  return jobs;
}

// A weight's shape is the key of its tuning, so layers that share one share its jobs.
void add_jobs(std::vector<WeightJobs>& weights, std::vector<Job> jobs, bool merges_twins) {
  const auto same = std::ranges::find_if(weights, [&](const WeightJobs& weight) {
    return merges_twins && weight.jobs.front().problem.same_weight(jobs.front().problem);
  });
  if (same == weights.end()) {
    weights.push_back({std::move(jobs), {}});
    return;
  }
  same->twins.push_back(jobs.front().layer);
  for (const Job& job : jobs) {
    const auto twin = std::ranges::find_if(same->jobs, [&](const Job& other) {
      return other.problem.m == job.problem.m && other.problem.y_rows() == job.problem.y_rows();
    });
    if (twin == same->jobs.end()) {
      same->jobs.push_back(job);
    } else {
      twin->calls += job.calls;
    }
  }
  std::ranges::sort(same->jobs, std::greater(), [](const Job& job) { return job.problem.m; });
}

}  // namespace

std::vector<Job> Chosen::jobs() const {
  std::vector<Job> all;
  for (const WeightJobs& weight : weights) {
    all.insert(all.end(), weight.jobs.begin(), weight.jobs.end());
  }
  return all;
}

std::vector<rvvgemm_dtype> Chosen::dtypes() const {
  std::vector<rvvgemm_dtype> found;
  for (const Job& job : jobs()) {
    add_once(found, job.problem.dtype);
  }
  return found;
}

Problem problem_of(const Layer& layer, const Format& format, std::int64_t m, bool cold) {
  std::optional<Storage> own = format.of_checkpoint ? layer.own_storage : std::nullopt;
  own = layer.is_head() && format.head ? format.head : own;
  const Storage storage = own.value_or(Storage{format.dtype, format.group_size, format.act_order});
  Problem problem{.m = m,
                  .n = layer.n,
                  .k = layer.k,
                  .dtype = storage.dtype,
                  .x_type = format.x_type,
                  .group_size = storage.group_size,
                  .act_order = storage.act_order,
                  .bias = layer.bias,
                  .cold = cold,
                  .routing = layer.routing};
  if (own && !problem.format().x_types.has(problem.x_type)) {
    problem.x_type = problem.y_type();
  }
  check_problem(problem);
  return problem;
}

std::vector<WeightJobs> select_jobs(const std::vector<Layer>& layers, const Selection& selection) {
  std::vector<WeightJobs> weights;
  for (const Format& format : selection.formats) {
    const std::vector<Layer>& own = format.by_recipe ? format.by_recipe->layers : layers;
    const std::vector<Wanted> wanted = wanted_layers(own, selection.shapes);
    for (std::size_t i = 0; i < own.size(); ++i) {
      if (wanted[i] == Wanted::no) {
        continue;
      }
      if (auto jobs = jobs_of(own[i], wanted[i], format, selection); !jobs.empty()) {
        add_jobs(weights, std::move(jobs), selection.merges_twins);
      }
    }
  }
  if (weights.empty()) {
    throw InputError(
        "nothing is selected: decode and gemv are M=1 and prefill is any other M, so "
        "drop --phase or change --shape or --m");
  }
  return weights;
}

}  // namespace rvvtune
