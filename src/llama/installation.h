// The user's llama.cpp: its programs, and the sources of its ggml.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "input/words.h"

namespace rvvtune {

inline constexpr const char* kBackEndFile = "libggml-rvvgemm.so";

struct Installation {
  std::filesystem::path ggml;
  std::string source_version;
  std::filesystem::path programs;  // the folder of llama-bench
  bool on_path = false;

  // Throws InputError, with the remedy, if it lacks that program.
  void require(const std::string& program) const;

  // What to put before a program's name to run the stock engine, whatever the user has set for our
  // back end.
  [[nodiscard]] std::vector<std::string> stock_command() const;
};

// `folder` is --llama, or else $LLAMA_SOURCE. Throws InputError, with the remedy.
Installation find_llama(const Given& folder);

}  // namespace rvvtune
