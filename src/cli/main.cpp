#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>
#include <new>

#include "cli/commands.h"
#include "input/error.h"
#include "input/words.h"
#include "report/build_info.h"
#include "run/console.h"
#include "run/signals.h"

namespace rvvtune {
namespace {

struct CommandEntry {
  const char* name;
  const char* summary;
  Command (*add)(CLI::App&);
};

// The first is the default.
constexpr std::array kCommands{
    CommandEntry{"tune",
                 "Search for the fastest configs; write a report and a tuning header (the default)",
                 add_tune},
    CommandEntry{"bench", "Time one config beside the baselines", add_bench},
    CommandEntry{"verify", "Check kernels against an FP64 reference", add_verify},
    CommandEntry{"info", "Show the machine, and which counters work", add_info},
    CommandEntry{"shapes", "List a model's linear layers", add_shapes},
    CommandEntry{"model", "Run all linear layers of a forward pass, and show where the time goes",
                 add_model},
    CommandEntry{"compare", "Fail if a report is slower than a baseline", add_compare},
    CommandEntry{"merge", "Join shards or separate runs into one report and header", add_merge},
    CommandEntry{"export",
                 "Turn a report into a header, SGLang's settings, a table or a page of plots",
                 add_export},
    CommandEntry{"calibrate",
                 "Measure this machine's clock and memory, as a profile for --simulate",
                 add_calibrate},
    CommandEntry{"check-model", "Show the model's error for each result of a report from a board",
                 add_check_model},
};

int run_program(std::vector<std::string> words) {
  std::vector<std::string> names;
  names.reserve(kCommands.size());
  for (const CommandEntry& entry : kCommands) {
    names.emplace_back(entry.name);
  }
  const std::string first = words.empty() ? "" : words.front();
  const bool general = first == "-h" || first == "--help" || first == "--version";
  const CommandEntry* chosen = kCommands.data();
  if (!words.empty() && !first.starts_with('-')) {
    chosen = &kCommands.at(choose("command", first, names));
    words.front() = chosen->name;
  } else if (!general) {
    words.insert(words.begin(), chosen->name);
  }

  CLI::App app("Benchmarks and tunes RVV kernels for the linear layers of LLMs.", "rvvgemm-tune");
  app.set_version_flag("--version", "rvvgemm-tune " + program_version());
  app.footer(
      "rvvgemm-tune COMMAND --help lists a command's options.\n"
      "Exit status: 0 fine, 1 a regression or a failed verification, 2 bad input or a gate that "
      "cannot judge, 3 the tool itself failed, 130 interrupted.");
  app.require_subcommand(1);
  Command command;
  for (const CommandEntry& entry : kCommands) {
    CLI::App& options = *app.add_subcommand(entry.name, entry.summary);
    if (&entry == chosen) {
      command = entry.add(options);
    }
  }
  try {
    std::ranges::reverse(words);
    app.parse(words);
  } catch (const CLI::ParseError& error) {
    if (error.get_exit_code() != 0) {
      throw InputError("{}; see rvvgemm-tune {} --help", error.what(), chosen->name);
    }
    return app.exit(error);
  }
  return command();
}

int status_of_program(int argc, char** argv) {
  try {
    hold_standard_descriptors();
    remember_command_line(argc, argv);
    return run_program({argv + 1, argv + argc});
  } catch (const InputError& error) {
    print_error(error.what());
    return kExitBadInput;
  } catch (const std::filesystem::filesystem_error& error) {
    print_error(error.what());
    return kExitBadInput;
  } catch (const std::bad_alloc&) {
    print_error("out of memory; choose a smaller problem");
    return kExitBadInput;
  } catch (const std::exception& error) {
    print_error(error.what());
    return kExitToolFailed;
  }
}

bool main_returned = false;

// libgomp calls exit(1) when it cannot start a thread, and 1 would be read as a regression.
void correct_foreign_exit() {
  if (!main_returned) {
    std::_Exit(kExitToolFailed);
  }
}

}  // namespace
}  // namespace rvvtune

int main(int argc, char** argv) {
  static_cast<void>(std::atexit(rvvtune::correct_foreign_exit));
  const int status = rvvtune::status_of_program(argc, argv);
  rvvtune::main_returned = true;
  return status;
}
