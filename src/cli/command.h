// A command's options as plain data, which keeps CLI11 and its cost of compiling in
// main/parser.cpp.
#pragma once

#include <deque>
#include <functional>
#include <span>
#include <variant>

#include "input/words.h"

namespace rvvtune {

// "500ms", "60s", "2m" or "1h"; a bare number is seconds.
struct Seconds : std::optional<double> {};

// "4G", "512M" or "1.5GiB", in powers of 1024 as memory is sold.
struct Bytes : std::optional<double> {};

struct Option {
  std::string name;
  // A list takes the option again for each item, or without a dash in its name, all further words.
  std::variant<bool*, Given*, std::vector<std::string>*, Seconds*, Bytes*> value;
  std::string type;
  std::string help;
  bool required = false;        // as one without a dash in its name always is
  const char* group = nullptr;  // in --help, in place of the usual one; "" hides it
};

struct Command {
  std::deque<Option> options;
  std::string footer;
  // Fills in the options. It throws, and so ends the command, for bad usage and for --help.
  std::function<void()> parse;

  Option& add(std::string name, decltype(Option::value) value, std::string type, std::string help) {
    return options.emplace_back(Option{std::move(name), value, std::move(type), std::move(help)});
  }
  // NOLINTNEXTLINE(readability-non-const-parameter): parse() writes it
  Option& add_flag(std::string name, bool* value, std::string help) {
    return add(std::move(name), value, "", std::move(help));
  }
};

struct CommandEntry {
  const char* name;
  const char* summary;
  const char* example;
  int (*run)(Command&);
};

// Runs the command that `words` name, or else the first, and gives its exit status. Throws
// InputError for bad usage.
int run_command_line(std::span<const CommandEntry> commands, const std::string& version,
                     std::vector<std::string> words);

}  // namespace rvvtune
