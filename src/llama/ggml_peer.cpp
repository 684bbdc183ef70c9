#include "llama/ggml_peer.h"

#include <numeric>

#include "machine/temporary.h"
#include "measure/reference.h"

namespace rvvtune {
namespace {

std::string as_text(std::span<const std::byte> bytes) {
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

// ggml rounds the activations in its own way, so this finds only another product than was meant.
void require_same_product(const Problem& problem, const Reference& reference,
                          std::span<const float> y) {
  constexpr double kMostError = 0.1;
  const double rms = std::sqrt(std::inner_product(y.begin(), y.end(), y.begin(), 0.0) /
                               static_cast<double>(y.size()));
  const bool agrees = reference.compare(y.data(), problem.n).max_error <= kMostError * rms;
  if (!agrees || !std::isfinite(rms)) {
    throw std::runtime_error(
        fmt::format("ggml's result for {} is wrong, so it cannot be raced", describe(problem)));
  }
}

}  // namespace

void require_ggml_has(const Problem& problem) {
  constexpr auto kHas = [](const rvvgemm::WeightFormat& format) {
    return format.in_planes() || !format.quantizes_x;
  };
  if (!kHas(problem.format())) {
    throw InputError("--peer ggml: ggml has no {}; give --dtype, one of {}",
                     dtype_name(problem.dtype), joined(dtype_names(kHas), ", "));
  }
  if (problem.x_type != RVVGEMM_TYPE_FP32) {
    throw InputError("--peer ggml: llama.cpp's activations are FP32; give --activations fp32");
  }
}

GgmlPeer::GgmlPeer(const Kit& kit, const Installation& llama, Machine machine)
    : machine_(std::move(machine)) {
  constexpr std::size_t kLibraries = 3;
  const Temporary folder(std::filesystem::temp_directory_path(), Temporary::Kind::folder);
  const std::filesystem::path module = folder.path() / "libggml-peer.so";
  llama.build_module(kit, "ggml_peer/peer.cpp", module, {"-ldl"});
  std::vector<std::string> command = llama.stock_command();
  command.insert(command.end(),
                 {"GGML_BACKEND_PATH=" + module.string(), "llama-bench", "--version"});
  engine_.emplace(command,
                  std::vector{Conversation::kSocket, Conversation::kSocket, log_.descriptor()});

  std::vector<std::string> lines;
  for (bool greeted = false; lines.size() < 3 + kLibraries;) {
    const std::optional<std::string> line = engine_->receive_line();
    if (!line) {
      throw InputError(
          "{} did not load our code: \"{}\". It must be from the sources in {}, and be built with "
          "-DBUILD_SHARED_LIBS=ON",
          (llama.programs / "llama-bench").string(),
          last_line_of(log_.text(), module.filename().string()), llama.ggml.string());
    }
    lines.insert(lines.end(), greeted ? 1 : 0, *line);
    greeted = greeted || *line == "ggml-peer";
  }
  engine_->pause();
  facts_ = {lines[0].substr(0, lines[0].find('-')),
            lines[1],
            lines[2] == "1",
            {lines.begin() + 3, lines.end()}};
  if (facts_.version != llama.source_version) {
    throw InputError(
        "the llama.cpp in {} has ggml {}, and the sources in {} are those of {}; name its own "
        "sources with --llama",
        llama.programs.string(), facts_.version, llama.ggml.string(), llama.source_version);
  }
}

std::string GgmlPeer::build() const {
  return facts_.version + (facts_.commit == "unknown" ? "" : " (" + facts_.commit + ")");
}

std::string GgmlPeer::ask(const std::string& request, std::span<std::byte> after_answer) {
  engine_->resume();
  const std::optional<std::string> answer =
      engine_->send(request) ? engine_->receive_line() : std::nullopt;
  if (!answer || !engine_->receive(after_answer.data(), after_answer.size())) {
    const int status = engine_->status();
    throw_failure_of("the llama-bench that times ggml",
                     {status, "", last_line_of(log_.text(), "GGML_")});
  }
  engine_->pause();
  return *answer;
}

std::string GgmlPeer::open(const Problem& problem, const Config& config) {
  constexpr std::int64_t kMostChannels = 64;
  constexpr std::int64_t kMostRows = 8;
  if (const auto known = opened_.find({problem, config}); known != opened_.end()) {
    return known->second.second;
  }
  Problem sample = problem.one_product()
                       .with_n(std::min(problem.n, kMostChannels))
                       .with_m(std::min(problem.m, kMostRows));
  sample.bias = false;  // it is an operation of its own there
  const WeightOperands weight = random_weight(sample, 0);
  const CallOperands inputs = random_inputs(sample, 0);
  const std::vector<int> order = machine_.topology.order(static_cast<Placement>(config.placement));
  std::vector<int> cpus;
  for (std::size_t thread = 0; std::cmp_less(thread, config.threads); ++thread) {
    cpus.push_back(order[thread % order.size()]);
  }
  std::vector<float> y(static_cast<std::size_t>(sample.m * sample.n));
  // It gets only the experts that are chosen, so that its copies take turns as often as ours.
  const Routes routes(problem.routing, problem.m);
  const std::string buffer = ask(
      fmt::format("open {} {} {} {} {} {} {:d} {} {} {} {} {}\n", dtype_name(problem.dtype),
                  problem.m, problem.n, problem.k, routes.experts.size(), problem.routing.chosen,
                  problem.routing.own_rows, rig_size_on(machine_, problem, 0).rotation, sample.n,
                  sample.m, cpus.size(), joined(cpus, " ")) +
          as_text(weight.data) + as_text(inputs.x) + as_text(std::as_bytes(std::span(routes.ids))),
      std::as_writable_bytes(std::span(y)));
  require_same_product(sample, Reference(sample, weight, inputs), y);
  const std::string kernel =
      fmt::format("ggml_{}_{}", dtype_name(problem.dtype), lower_case(buffer));
  opened_.emplace(std::pair(problem, config), std::pair(opened_.size(), kernel));
  return kernel;
}

double GgmlPeer::time_call(const Problem& problem, const Config& config, Rig& /*rig*/) {
  return std::stod(ask(fmt::format("time {}\n", opened_.at({problem, config}).first)));
}

void GgmlPeer::close() {
  if (!opened_.empty()) {
    opened_.clear();
    ask("close\n");
  }
}

}  // namespace rvvtune
