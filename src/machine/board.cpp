#include "machine/board.h"

#include "input/embedded.h"
#include "input/words.h"

namespace rvvtune {

Board board_named(std::string_view id) {
  const std::vector<std::string> ids = embedded_names("boards");
  Board board;
  board.id = ids[choose("board", id, ids)];
  board.profile = embedded_json("boards", board.id);
  const Json& profile = board.profile;
  board.name = profile.at("name");
  board.core = profile.at("core");
  board.vlen = profile.at("vlen");
  board.zvfh = profile.at("zvfh");
  board.cores = profile.at("cores");
  board.cores_per_l2 = profile.at("cores_per_l2");
  board.l1d_bytes = profile.at("l1d_bytes");
  board.l2_bytes = profile.at("l2_bytes");
  board.throttles_at_celsius = profile.at("throttles_at_celsius");
  for (const auto& event : profile.at("events").items()) {
    board.raw_events[event.key()] = std::stoull(event.value().get<std::string>(), nullptr, 16);
  }
  return board;
}

std::optional<Board> board_with_core(std::string_view core) {
  for (const std::string& id : embedded_names("boards")) {
    if (Board board = board_named(id); board.core == core) {
      return board;
    }
  }
  return std::nullopt;
}

}  // namespace rvvtune
