// The profile of a board, from configs/boards.
#pragma once

#include "cpu/target.h"
#include "input/record.h"

namespace rvvtune {

// A constant of the model, with the measurement that it comes from or else what is assumed.
struct ModelConstant {
  double value = 0;
  std::string source;
  std::string assumption;
};

struct Board {
  std::string id;  // its file's name
  std::string name;
  std::string core;
  std::string llvm_cpu;
  int vlen = 0;
  std::vector<std::string> extensions;  // that the kernels use, as QEMU and LLVM name them
  int cores = 0;
  rvvgemm::Caches caches;
  std::string geometry_source;
  double throttles_at_celsius = 0;
  std::map<std::string, std::string> events;  // raw codes, in hexadecimal
  std::string events_source;
  std::map<std::string, ModelConstant> model;

  [[nodiscard]] rvvgemm::Target target() const;
};

Board read_board(const Field& field);
Json board_json(const Board& board);

Board board_named(std::string_view id);
std::optional<Board> board_with_core(std::string_view core);

}  // namespace rvvtune
