// The user's llama.cpp: its programs, and the sources of its ggml.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "userkernel/kit.h"

namespace rvvtune {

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

  // Compiles a file of integrations/ against its ggml into a shared object, for any core of this
  // architecture. Throws InputError, with the compiler's first error, if the sources do not suit.
  void build_module(const Kit& kit, const std::string& source, const std::filesystem::path& file,
                    std::vector<std::string> options) const;

  // That, for the back end. It will join only an engine that reports `commit`.
  void build_back_end(const Kit& kit, const std::string& commit,
                      const std::filesystem::path& file) const;
};

// `folder` is --llama, or else $LLAMA_SOURCE. Throws InputError, with the remedy.
Installation find_llama(const Given& folder);
Installation find_llama_sources(const Given& folder);  // which needs no program

}  // namespace rvvtune
