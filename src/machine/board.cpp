#include "machine/board.h"

#include "input/embedded.h"

namespace rvvtune {

template <class Io>
static void fields(Io& io, ModelConstant& constant) {
  io.required("value", constant.value);
  io.if_set("source", constant.source);
  io.if_set("assumption", constant.assumption);
}

template <class Io>
static void fields(Io& io, Board& board) {
  io.required("name", board.name);
  io.required("core", board.core);
  io.required("llvm_cpu", board.llvm_cpu);
  io.required("vlen", board.vlen);
  io.required("extensions", board.extensions);
  io.required("cores", board.cores);
  io.required("cores_per_l2", board.caches.cores_per_l2);
  io.required("l1d_bytes", board.caches.l1d_bytes);
  io.required("l2_bytes", board.caches.l2_bytes);
  io.required("throttles_at_celsius", board.throttles_at_celsius);
  io("events_source", board.events_source);
  io("events", board.events);
  io("geometry_source", board.geometry_source);
  io.required("model", board.model);
}

Board read_board(const Field& field) { return read_as<Board>(field); }

Json board_json(const Board& board) { return json_of(board); }

rvvgemm::Target Board::target() const {
  return {rvvgemm::features_named(extensions), vlen, cores, caches};
}

Board board_named(std::string_view id) {
  const std::vector<std::string> ids = embedded_names("boards");
  const std::string& name = ids[choose("board", id, ids)];
  Board board = read_board(Field(embedded_json("boards", name), name));
  board.id = name;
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
