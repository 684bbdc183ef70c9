// The options that race another library.
#pragma once

#include "cli/workload_options.h"

namespace rvvtune {

void add_llama(Command& command, Given& folder);

struct PeerOptions {
  std::vector<std::string> offered{"ggml", kUnitPeer};
  Given name = std::nullopt;
  Given llama = std::nullopt;

  void add_to(Command& command);

  [[nodiscard]] bool is(std::string_view peer) const;
  [[nodiscard]] bool is_ggml() const { return is("ggml") || is(kUnitPeer); }

  // Throws InputError if a peer cannot go with the rest. Unless the user has chosen other
  // activations, ggml makes them FP32.
  void prepare(const Session& session, bool has_kernel, FormatOptions& format) const;

  // Starts ggml, if that is the peer.
  void start(Session& session, const std::vector<Job>& jobs) const;
};

}  // namespace rvvtune
