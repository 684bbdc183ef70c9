// The profile of a board: one of configs/boards, or a user's file. docs/simulation.md describes it.
#pragma once

#include "cpu/target.h"
#include "input/field.h"

namespace rvvtune {

inline constexpr int kProfileVersion = 1;

// A constant of the model. One of the three texts says where it comes from.
struct ModelConstant {
  double value = 0;
  std::string source = {};         // the measurement
  std::string fitted = {};         // what it was fitted to
  std::string assumption = {};     // what is assumed
  std::vector<double> range = {};  // the least and the most that an assumption may really be
};

// A board's time over the model's, as [low, high].
struct ModelErrors {
  std::vector<std::string> validated_dtypes;
  std::vector<double> validated;
  std::vector<double> others;
  std::string source;
};

struct Board {
  std::string id;  // in reports: an embedded profile's name, or a file's with a hash of its values
  std::string origin;  // for errors
  std::optional<std::string> file;
  std::string name;
  std::string core;
  std::string llvm_cpu;
  int vlen = 0;
  std::vector<std::string> extensions;  // that the kernels use, as QEMU and LLVM name them
  int cores = 0;
  int unit_cores = 0;  // so many of the first are a class with a unit, and the rest a class without
  rvvgemm::Caches caches;
  std::size_t l1d_ways = 0;
  std::size_t l2_ways = 0;
  std::string geometry_source;
  std::optional<double> throttles_at_celsius;
  std::map<std::string, std::string> events;  // raw codes, in hexadecimal
  std::string events_source;
  std::map<std::string, ModelConstant> model;
  ModelErrors errors;

  [[nodiscard]] rvvgemm::Target target() const;  // with worker i on core i
};

extern const char* const kUsualBoard;  // the embedded profile that messages suggest
extern const char* const kUnitRate;    // the constant of the model that a board with a unit has
extern const char* const kUnitPeer;    // llama.cpp as it is built for that unit

// Throws InputError for a board that cannot be. The simulator checks the constants.
Board read_board(const Field& field);
Json board_json(const Board& board);

// An embedded profile's name always means that profile; with "./" before it, it is a file.
Board board_named(const std::string& name_or_path);
std::optional<Board> board_with_core(std::string_view core);

}  // namespace rvvtune
