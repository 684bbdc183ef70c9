#include "forward/pass.h"

#include <numeric>

namespace rvvtune {

double Phase::benchmark_ns() const {
  return std::accumulate(operators.begin(), operators.end(), 0.0,
                         [](double sum, const Operator& op) { return sum + op.benchmark_ns; });
}

const Phase* Pass::phase(std::string_view name) const {
  const auto found = std::ranges::find(phases, name, &Phase::name);
  return found == phases.end() ? nullptr : &*found;
}

std::optional<double> Pass::first_token_ns() const {
  const Phase* const prefill = phase("prefill");
  if (prefill == nullptr) {
    return std::nullopt;
  }
  // Only the last token of a prompt goes through the head.
  const double runs =
      std::max(1.0, static_cast<double>(prompt_tokens) / static_cast<double>(prefill->tokens));
  const auto head = std::ranges::find_if(prefill->operators, &Layer::is_head, &Operator::layer);
  return prefill->ns * runs - (head == prefill->operators.end() ? 0 : head->ns * (runs - 1));
}

std::string Pass::dtypes_text() const {
  std::vector<std::string> names{dtype_name(format.dtype)};
  for (const Phase& one : phases) {
    for (const Operator& op : one.operators) {
      if (std::ranges::count(names, dtype_name(op.problem.dtype)) == 0) {
        names.push_back(dtype_name(op.problem.dtype));
      }
    }
  }
  return fmt::to_string(fmt::join(names, "+"));
}

void Pass::add_roofs(const std::optional<Roofs>& roofs) {
  for (Phase& one : phases) {
    double weight_bytes = 0;
    for (Operator& op : one.operators) {
      const auto calls = static_cast<double>(op.layer.calls_per_token);
      weight_bytes += calls * op.problem.weight_bytes();
      op.roof = roof_of(roofs, op.problem, op.config.threads, op.ns / calls);
    }
    if (roofs) {
      const double bandwidth =
          std::ranges::max_element(roofs->bytes_per_ns, {}, &Rates::value_type::second)->second;
      one.bus_tokens_per_s = static_cast<double>(one.tokens) * 1e9 * bandwidth / weight_bytes;
    }
  }
}

std::vector<Call> calls_in_order(const Model& model) {
  std::vector<Call> calls;
  for (std::int64_t block = 0; block < model.blocks; ++block) {
    for (std::size_t layer = 0; layer < model.layers.size(); ++layer) {
      const std::int64_t total = model.layers[layer].calls_per_token;
      const std::int64_t here = (block + 1) * total / model.blocks - block * total / model.blocks;
      calls.insert(calls.end(), static_cast<std::size_t>(here), {layer, block});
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
    bytes += static_cast<double>(op.layer.calls_per_token) * packed_bytes(op) +
             (op.layer.tied ? op.problem.weight_bytes() : 0);
  }
  return bytes;
}

}  // namespace rvvtune
