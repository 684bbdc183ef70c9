// The profile of a board, from configs/boards.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "input/json.h"

namespace rvvtune {

struct Board {
  std::string id;  // its file's name
  std::string name;
  std::string core;
  int vlen = 0;
  bool zvfh = false;
  int cores = 0;
  int cores_per_l2 = 0;
  std::size_t l1d_bytes = 0;
  std::size_t l2_bytes = 0;
  double throttles_at_celsius = 0;
  std::map<std::string, std::uint64_t> raw_events;
  Json profile;
};

Board board_named(std::string_view id);
std::optional<Board> board_with_core(std::string_view core);

}  // namespace rvvtune
