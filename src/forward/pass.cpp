#include "forward/pass.h"

#include <cmath>
#include <numeric>

namespace rvvtune {

double Phase::benchmark_ns() const {
  return std::accumulate(operators.begin(), operators.end(), 0.0,
                         [](double sum, const Operator& op) { return sum + op.benchmark_ns; });
}

std::optional<Ranged> Phase::engine_tokens_per_s() const {
  if (!rest) {
    return std::nullopt;
  }
  const auto rate = [&](auto run_ns) {
    return 1e9 * static_cast<double>(tokens) / static_cast<double>(run_ns);
  };
  Ranged found{rate(ns + rest->ns)};
  if (!range_ns.empty() && !rest->range_ns.empty()) {
    found.range = {rate(range_ns[1] + rest->range_ns[1]), rate(range_ns[0] + rest->range_ns[0])};
  }
  return found;
}

// Three errors are taken as independent, so their logarithms add as squares: that of each linear
// time, and that of the rest, which moves both sides at once.
std::optional<Ranged> Phase::engine_speed_up_over(const Phase& stock) const {
  if (!rest) {
    return std::nullopt;
  }
  const auto ratio = [](auto theirs, auto ours, auto shared) {
    return (static_cast<double>(theirs) + static_cast<double>(shared)) /
           (static_cast<double>(ours) + static_cast<double>(shared));
  };
  Ranged found{ratio(stock.ns, ns, rest->ns)};
  if (range_ns.empty() || stock.range_ns.empty() || rest->range_ns.empty()) {
    return found;
  }
  const auto distance = [&](double other) { return std::log(other / found.value); };
  for (const std::size_t end : {0U, 1U}) {
    // A longer rest draws the ratio towards 1.
    const std::int64_t shared = rest->range_ns[found.value > 1 ? 1 - end : end];
    const double whole = std::hypot(distance(ratio(stock.range_ns[end], ns, rest->ns)),
                                    distance(ratio(stock.ns, range_ns[1 - end], rest->ns)),
                                    distance(ratio(stock.ns, ns, shared)));
    found.range.push_back(found.value * std::exp(end == 0 ? -whole : whole));
  }
  return found;
}

void Phase::add_up(std::int64_t blocks) {
  ns = 0;
  calls = calls_in_order(*this, blocks);
  for (Call& call : calls) {
    const Operator& op = operators[call.op];
    call.start_ns = ns;
    call.ns = op.ns / static_cast<double>(op.calls);
    ns += call.ns;
  }
}

const Phase* Pass::phase(std::string_view name) const {
  const auto found = std::ranges::find(phases, name, &Phase::name);
  return found == phases.end() ? nullptr : &*found;
}

std::optional<double> Pass::first_token_ns() const {
  const Phase* const prefill = phase("prefill");
  if (prefill == nullptr || prefill->partial) {
    return std::nullopt;
  }
  // Only the last token of a prompt goes through the head.
  const double runs =
      std::max(1.0, static_cast<double>(prompt_tokens) / static_cast<double>(prefill->tokens));
  const auto head = std::ranges::find_if(prefill->operators, &Layer::is_head, &Operator::layer);
  return prefill->ns * runs - (head == prefill->operators.end() ? 0 : head->ns * (runs - 1));
}

std::optional<double> Pass::engine_first_token_ns() const {
  const std::optional<double> linear_ns = first_token_ns();
  const Phase& prefill = phases.front();
  if (!linear_ns || !prefill.rest) {
    return std::nullopt;
  }
  return *linear_ns + prefill.rest->ns * static_cast<double>(prompt_tokens) /
                          static_cast<double>(prefill.tokens);
}

std::string Pass::dtypes_text() const {
  if (!format.recipe.empty()) {
    return format.recipe;
  }
  std::vector<std::string> names{dtype_name(format.dtype)};
  for (const Phase& one : phases) {
    for (const Operator& op : one.operators) {
      add_once(names, dtype_name(op.problem.dtype));
    }
  }
  return joined(names, "+");
}

bool Pass::exists() const {
  const auto lacks = [](const Operator& op) { return !op.problem.has_sglang_kernel(); };
  return config != "sglang" || std::ranges::none_of(phases.front().operators, lacks);
}

void Pass::add_roofs(const std::optional<Roofs>& roofs) {
  for (Phase& one : phases) {
    double weight_bytes = 0;
    for (Operator& op : one.operators) {
      const auto calls = static_cast<double>(op.calls);
      weight_bytes += calls * op.problem.weight_bytes();
      op.roof = roof_of(roofs, op.problem, op.config.threads, op.ns / calls);
    }
    if (roofs) {
      const double bandwidth =
          std::ranges::max_element(roofs->bytes_per_ns, {}, &Rates::value_type::second)->second;
      one.bus_tokens_per_s = one.tokens_per_s(weight_bytes / bandwidth);
    }
  }
}

const Pass* pass_beside(const std::vector<Pass>& passes, const Pass& pass,
                        std::string_view config) {
  const auto operators_in = [](const Phase& phase) { return phase.operators.size(); };
  const auto found = std::ranges::find_if(passes, [&](const Pass& other) {
    return other.format.name() == pass.format.name() && other.config.starts_with(config) &&
           std::ranges::equal(other.phases, pass.phases, {}, operators_in, operators_in);
  });
  return found == passes.end() ? nullptr : &*found;
}

std::vector<Call> calls_in_order(const Phase& phase, std::int64_t blocks) {
  std::vector<Call> calls;
  for (std::int64_t block = 0; block < blocks; ++block) {
    for (std::size_t op = 0; op < phase.operators.size(); ++op) {
      const std::int64_t total = phase.operators[op].calls;
      const std::int64_t here = (block + 1) * total / blocks - block * total / blocks;
      calls.insert(calls.end(), static_cast<std::size_t>(here), {op, block});
    }
  }
  return calls;
}

double packed_bytes(const Operator& op) {
  return static_cast<double>(
      rvvgemm::geometry_of(op.problem.shape(), op.config.layout()).total_bytes);
}

double engine_bytes(const Phase& phase) {
  double bytes = 0;
  for (const Operator& op : phase.operators) {
    bytes += static_cast<double>(op.weights_read()) * packed_bytes(op) +
             (op.layer.tied ? op.problem.weight_bytes() : 0);
  }
  return bytes;
}

}  // namespace rvvtune
