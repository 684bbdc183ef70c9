// The script `run` of a deployment, which is integrations/ggml/run with this machine's settings.
#pragma once

#include "llama/ggml_peer.h"
#include "machine/classes.h"
#include "result/deployment.h"

namespace rvvtune {

// Its second line.
inline constexpr std::string_view kLauncherMark = "# Written by rvvgemm-tune deploy.";

class Launcher {
 public:
  // It notes what the engine's files are now, so that `run` can tell an upgrade.
  Launcher(const Kit& kit, const Installation& llama, const EngineFacts& facts);

  // The variable through which this engine takes a back end.
  [[nodiscard]] std::string loading() const { return settings_.at("loading"); }
  [[nodiscard]] std::string engine_checksum() const { return settings_.at("checksum"); }

  // From now on `run` moves the engine to that class of cores.
  void move_to(const CoreClass& cores);

  // Without `threads` it passes no options.
  [[nodiscard]] std::string text(bool with_back_end,
                                 const std::optional<EngineSide>& threads) const;

 private:
  std::string script_;
  std::vector<int> cpus_ = allowed_cpus();  // of the engine
  std::map<std::string, std::string> settings_;
};

}  // namespace rvvtune
