// The engine's own kernels as a peer. They run in a llama-bench that has loaded
// integrations/ggml_peer, which also describes the requests.
#pragma once

#include "llama/installation.h"
#include "machine/conversation.h"
#include "measure/peer.h"

namespace rvvtune {

// What the running engine says of itself.
struct EngineFacts {
  std::string version;
  std::string commit;
  bool linked_in = false;  // its CPU back end, which it otherwise loads
  std::vector<std::string> libraries;
};

// Throws InputError, with the way out, if ggml has no such product.
void require_ggml_has(const Problem& problem);

class GgmlPeer final : public PeerLibrary {
 public:
  // Throws InputError if the engine cannot load it, or is not from those sources.
  GgmlPeer(const Kit& kit, const Installation& llama, Machine machine);

  [[nodiscard]] const EngineFacts& facts() const { return facts_; }

  [[nodiscard]] std::string build() const override;
  [[nodiscard]] bool shares_our_threads() const override { return false; }

  // It checks that ggml's result is that of the problem.
  std::string open(const Problem& problem, const Config& config) override;
  double time_call(const Problem& problem, const Config& config, Rig& rig) override;
  void close() override;

 private:
  std::string ask(const std::string& request, std::span<std::byte> after_answer = {});

  Machine machine_;
  MemoryFile log_;
  std::optional<Conversation> engine_;
  EngineFacts facts_;
  std::map<std::pair<Problem, Config>, std::pair<std::size_t, std::string>>
      opened_;  // index, kernel
};

}  // namespace rvvtune
