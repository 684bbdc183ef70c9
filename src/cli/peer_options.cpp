#include "cli/peer_options.h"

namespace rvvtune {

void add_llama(Command& command, Given& folder) {
  command.add("--llama", &folder, "DIR",
              "The sources of your llama.cpp, whose programs are in DIR/build/bin or on the PATH "
              "(default: $LLAMA_SOURCE)");
}

void PeerOptions::add_to(Command& command) {
  command.add("--peer", &name, "NAME",
              fmt::format("Time it too, in turns with ours: {}", joined(offered, ", ")));
  add_llama(command, llama);
}

bool PeerOptions::is(std::string_view peer) const {
  return name && offered[choose("peer", *name, offered)] == peer;
}

void PeerOptions::prepare(const Session& session, bool has_kernel, FormatOptions& format) const {
  if (is_ggml()) {
    format.usual_activations = RVVGEMM_TYPE_FP32;
  } else if (llama) {
    throw InputError("--llama goes with --peer ggml");
  }
  if (name && has_kernel) {
    throw InputError("--peer cannot go with --kernel, which races default");
  }
  if (name && session.modelled() && !is_ggml()) {
    throw InputError(
        "--peer {} is timed on this machine, so it cannot go with --simulate; with scripts/run, "
        "add --native",
        *name);
  }
  if (is(kUnitPeer) && !session.modelled()) {
    throw InputError(
        "--peer {} needs --simulate {}; on a board, give --peer ggml with a llama.cpp that was "
        "built for the unit",
        *name, kUsualBoard);
  }
}

void PeerOptions::start(Session& session, const std::vector<Job>& jobs) const {
  if (!is_ggml()) {
    return;
  }
  for (const Job& job : jobs) {
    require_ggml_has(job.problem);
  }
  if (session.modelled()) {
    session.model_ggml(find_llama_sources(llama), is(kUnitPeer));
  } else {
    const Installation found = find_llama(llama);
    session.race_ggml(Kit(std::nullopt, "--peer ggml"), found);
  }
}

}  // namespace rvvtune
