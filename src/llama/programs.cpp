#include "llama/programs.h"

#include <cmath>
#include <cstring>

#include "input/json.h"
#include "machine/subprocess.h"
#include "machine/sysfs.h"

namespace rvvtune {
namespace {

double resident_bytes(pid_t child) {
  constexpr double kKib = 1024;
  double most = 0;
  for (const pid_t process : family_of(child)) {
    most = std::max(
        most, kKib * keyed_number(fmt::format("/proc/{}/status", process), "VmRSS:").value_or(0));
  }
  return most;
}

}  // namespace

std::vector<std::string> options_for(const Threading& threading) {
  std::vector<std::string> options{"-t", std::to_string(threading.threads)};
  if (!threading.cpu_mask.empty()) {
    options.insert(options.end(), {"--cpu-mask", threading.cpu_mask, "--cpu-strict", "1"});
  }
  return options;
}

std::vector<std::string> options_for(const Threading& prefill, const Threading& decode) {
  std::vector<std::string> options = options_for(decode);
  if (prefill != decode) {
    options.insert(options.end(), {"-tb", std::to_string(prefill.threads)});
    if (!prefill.cpu_mask.empty()) {
      options.insert(options.end(),
                     {"--cpu-mask-batch", prefill.cpu_mask, "--cpu-strict-batch", "1"});
    }
  }
  return options;
}

EnginePrograms::EnginePrograms(const Installation& llama,
                               const std::optional<std::filesystem::path>& launcher,
                               std::string model, std::function<void()> check_in)
    : prefix_(llama.stock_command()),
      ours_(launcher.has_value()),
      model_(std::move(model)),
      check_in_(std::move(check_in)) {
  if (launcher) {
    prefix_.insert(prefix_.end(), {"sh", *launcher});
  }
}

EnginePrograms::Ran EnginePrograms::run(const std::string& program,
                                        std::vector<std::string> options,
                                        const std::vector<std::string>& more) const {
  options.insert(options.begin(), {program, "-m", model_});
  options.insert(options.begin(), prefix_.begin(), prefix_.end());
  options.insert(options.end(), more.begin(), more.end());
  std::vector<double> resident{1};
  const Finished finished = run_process(options, {}, [&](pid_t child) {
    check_in_();
    resident.push_back(std::max(resident_bytes(child), 1.0));
  });
  if (finished.status != 0) {
    throw InputError("{} ended with {} on {}, {}: \"{}\". {}", program,
                     describe_status(finished.status), model_,
                     ours_ ? "with our back end" : "without any of our code",
                     last_line_of(finished.err, "error"),
                     ours_ ? "Check that --llama names the very sources that it was built from"
                           : "deploy needs a file that this llama.cpp can run");
  }
  if (const bool joined = finished.err.find("back end takes") != std::string::npos;
      joined != ours_) {
    throw InputError(
        "{} {}: \"{}\"", program,
        ours_ ? "did not use our back end" : "loads our back end by itself, so it is not stock",
        last_line_of(finished.err, "rvvgemm"));
  }
  // Early on the model is loading, and has pages of its file mapped that it is about to give up.
  return {finished.out, std::ranges::max(std::span(resident).subspan(resident.size() / 2))};
}

void EnginePrograms::require_working() const {
  static_cast<void>(
      run("llama-bench", {"-p", "0", "-n", "1", "-r", "1", "--no-warmup"}, {"-t", "1"}));
}

// llama-bench would warm up on the whole prompt. A short one before it touches every weight too.
EngineRun EnginePrograms::bench(const Tokens& tokens, const Threading& threading) const {
  const Ran ran = run("llama-bench",
                      {"-p", fmt::format("2,{}", tokens.prompt), "-n",
                       std::to_string(tokens.generated), "-r", "1", "--no-warmup", "-o", "json"},
                      options_for(threading));
  const Json json = parse_json(ran.out, "the output of llama-bench");
  EngineRun found{.resident_bytes = ran.resident_bytes};
  for (const Field& test : Field(json, "the output of llama-bench").items()) {
    if (test["n_gen"].integer(0, INT_MAX) != 0) {
      found.decode_ns = test["avg_ns"].number();
    } else if (test["n_prompt"].integer(0, INT_MAX) == tokens.prompt) {
      found.prefill_ns = test["avg_ns"].number();
    }
  }
  return found;
}

EngineRun EnginePrograms::time(const Tokens& tokens, const Threading& prefill,
                               const Threading& decode) const {
  if (prefill == decode || tokens.prompt == 0 || tokens.generated == 0) {
    return bench(tokens, tokens.prompt == 0 ? decode : prefill);
  }
  const EngineRun first = bench({tokens.prompt, 0}, prefill);
  const EngineRun second = bench({0, tokens.generated}, decode);
  return {first.prefill_ns, second.decode_ns,
          std::max(first.resident_bytes, second.resident_bytes)};
}

std::vector<float> EnginePrograms::logits(const char* prompt, const EngineSide& side,
                                          const std::filesystem::path& folder) const {
  std::string bytes;
  for (const char* const batch : {"256", "1"}) {
    std::filesystem::remove_all(folder);
    static_cast<void>(run("llama-debug",
                          {"-p", prompt, "-c", "256", "-ub", batch, "--no-warmup", "--save-logits",
                           "--logits-output-dir", folder},
                          options_for(side.prefill, side.decode)));
    bytes += read_file(
        folder / fmt::format("llamacpp-{}.bin", std::filesystem::path(model_).stem().string()),
        kMostReportBytes);
  }
  std::vector<float> values(bytes.size() / sizeof(float));
  std::memcpy(values.data(), bytes.data(), values.size() * sizeof(float));
  return values;
}

double logit_distance(std::span<const float> stock, std::span<const float> ours) {
  constexpr double kUnrelated = 10;
  double count = 0;
  double sum = 0;
  double squares = 0;
  double errors = 0;
  for (std::size_t i = 0; i < stock.size(); ++i) {
    if (ours.size() != stock.size() || std::isfinite(stock[i]) != std::isfinite(ours[i])) {
      return kUnrelated;
    }
    if (const double expected = stock[i]; std::isfinite(expected)) {
      count += 1;
      sum += expected;
      squares += expected * expected;
      errors += (ours[i] - expected) * (ours[i] - expected);
    }
  }
  return errors == 0 ? 0 : std::min(kUnrelated, std::sqrt(errors / (squares - sum * sum / count)));
}

}  // namespace rvvtune
