// Runs llama.cpp's own programs on a model, for its speed and for its logits.
#pragma once

#include "llama/installation.h"
#include "result/deployment.h"

namespace rvvtune {

// llama.cpp's options for that, in a program that has one setting for both phases.
std::vector<std::string> options_for(const Threading& threading);
std::vector<std::string> options_for(const Threading& prefill, const Threading& decode);

// The stock engine, or the one with our back end.
class EnginePrograms {
 public:
  // With a `launcher`, the programs go through that, and must say that they use our back end.
  // `check_in` is called many times a second while one runs, and ends it by throwing.
  EnginePrograms(const Installation& llama, const std::optional<std::filesystem::path>& launcher,
                 std::string model, std::function<void()> check_in);

  // Throws InputError if the engine cannot run the model, or declines the back end.
  void require_working() const;

  [[nodiscard]] EngineRun time(const Tokens& tokens, const Threading& prefill,
                               const Threading& decode) const;

  // After a short `prompt`: those from reading it at once, and then those from reading it token by
  // token. They pass through files in `folder`.
  [[nodiscard]] std::vector<float> logits(const char* prompt, const EngineSide& side,
                                          const std::filesystem::path& folder) const;

 private:
  struct Ran {
    std::string out;
    double resident_bytes;
  };

  [[nodiscard]] Ran run(const std::string& program, std::vector<std::string> options,
                        const std::vector<std::string>& more) const;
  [[nodiscard]] EngineRun bench(const Tokens& tokens, const Threading& threading) const;

  std::vector<std::string> prefix_;
  bool ours_;
  std::string model_;
  std::function<void()> check_in_;
};

// The RMS of their difference, over the standard deviation of the stock ones. It is large if only
// one of a pair is a number.
double logit_distance(std::span<const float> stock, std::span<const float> ours);

}  // namespace rvvtune
