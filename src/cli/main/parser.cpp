// Gives a command's options to CLI11.
#include <CLI/CLI.hpp>
#include <cmath>

#include "cli/command.h"
#include "input/error.h"

namespace rvvtune {
namespace {

struct Group {
  const char* title;
  std::string_view options;  // each between spaces
};

// An option means the same in every command, so it has one group.
constexpr std::array kGroups{
    Group{
        "The problem",
        " --model --shape --phase --m --n --k --bias --experts --engine --tokens --batch --context "
        "--memory --cache --reference "},
    Group{"The number formats",
          " --dtype --recipe --activations --group-size --act-order --head-dtype "},
    Group{"The config", " --vary --config --threads --peer --llama "},
    Group{"Your own kernel", " --kernel -D "},
    Group{"The run",
          " --simulate --cores --budget --trials --repeat --strategy --seed --start-from --shard "
          "--resume "
          "--no-verify --cpuinfo "},
    Group{"The verdict", " --threshold --launch-noise --force "},
    Group{"Output", " --output --header --trace --format --json --explain --list-models "},
};

const char* group_of(const Option& option) {
  for (const Group& group : kGroups) {
    if (group.options.find(" " + option.name + " ") != std::string_view::npos) {
      return group.title;
    }
  }
  return "Options";
}

// Throws InputError unless it is `wanted`, which is above 0 and up to `most`.
double with_unit(const std::string& name, const std::string& word,
                 const CLI::AsNumberWithUnit& units, double most, const char* wanted) {
  // CLI11 would take a unit alone for one of it. It gives the product to six digits.
  std::string product = word.find_first_of(".0123456789") == 0 ? word : "";
  double value = 0;
  try {
    value = units(product).empty() && CLI::detail::lexical_cast(product, value) ? value : 0;
  } catch (const CLI::ValidationError&) {
    value = 0;
  }
  if (value <= 0 || value > most) {
    throw InputError("{}: \"{}\" is not {}", name, word, wanted);
  }
  return value;
}

void store(const Option& option, const std::vector<std::string>& words) {
  using Units = CLI::AsNumberWithUnit;
  if (const auto* const seconds = std::get_if<Seconds*>(&option.value)) {
    const Units units(
        std::map<std::string, double>{{"ms", 1e-3}, {"s", 1}, {"m", 60}, {"min", 60}, {"h", 3600}},
        Units::CASE_SENSITIVE);
    (*seconds)->emplace(
        with_unit(option.name, words.front(), units, 30 * 24 * 3600,
                  "a time above 0 and up to 30 days, such as 500ms, 60s, 2m or 1h"));
  } else if (const auto* const bytes = std::get_if<Bytes*>(&option.value)) {
    // AsSizeValue takes no fractions. In MiB, six digits hold the size of any board's memory.
    std::map<std::string, double> mebibytes;
    for (const auto& [unit, size] :
         std::map<std::string, double>{{"k", 0x1p-10}, {"m", 1}, {"g", 0x1p10}, {"t", 0x1p20}}) {
      mebibytes.insert({{unit, size}, {unit + "b", size}, {unit + "ib", size}});
    }
    const Units units(mebibytes,
                      static_cast<Units::Options>(Units::CASE_INSENSITIVE + Units::UNIT_REQUIRED));
    (*bytes)->emplace(
        std::round(0x1p20 * with_unit(option.name, words.front(), units, 0x1p40,
                                      "a size above 0 with its unit, such as 512M or 4G")));
  } else {
    *std::get<Given*>(option.value) = words.front();
  }
}

void add_option(CLI::App& app, const Option& option) {
  CLI::Option* added = nullptr;
  if (const auto* const flag = std::get_if<bool*>(&option.value)) {
    added = app.add_flag(option.name, **flag, option.help);
  } else if (const auto* const list = std::get_if<std::vector<std::string>*>(&option.value)) {
    added = app.add_option(option.name, **list, option.help)
                ->allow_extra_args(!option.name.starts_with('-'));
  } else {
    const auto take = [&option](const CLI::results_t& words) {
      store(option, words);
      return true;
    };
    added = app.add_option(option.name, take, option.help);
  }
  added->type_name(option.type)
      ->required(option.required || added->get_positional())
      ->group(option.group != nullptr ? option.group : group_of(option));
}

}  // namespace

int run_command_line(std::span<const CommandEntry> commands, const std::string& version,
                     std::vector<std::string> words) {
  const auto names =
      mapped(commands, [](const CommandEntry& entry) { return std::string(entry.name); });
  const std::string first = words.empty() ? "" : words.front();
  const bool general = first == "-h" || first == "--help" || first == "--version";
  const CommandEntry* chosen = commands.data();
  if (!words.empty() && !first.starts_with('-')) {
    chosen = &commands[choose("command", first, names)];
    words.front() = chosen->name;
  } else if (!general) {
    words.insert(words.begin(), chosen->name);
  }

  CLI::App app(
      "Example: rvvgemm-tune --model qwen --shape qkv\n\nBenchmarks and tunes RVV kernels for the "
      "linear layers of LLMs.",
      "rvvgemm-tune");
  app.set_version_flag("--version", "rvvgemm-tune " + version);
  app.footer(
      "rvvgemm-tune COMMAND --help lists a command's options.\n"
      "Exit status: 0 fine, 1 a regression or a failed verification, 2 bad input or a gate that "
      "cannot judge, 3 the tool itself failed, 130 interrupted.");
  app.require_subcommand(1);
  for (const CommandEntry& entry : commands) {
    app.add_subcommand(entry.name, entry.summary);
  }
  std::ranges::reverse(words);
  Command command;
  command.parse = [&] {
    CLI::App& options = *app.get_subcommand(chosen->name);
    options.description(
        fmt::format("Example: rvvgemm-tune {}\n\n{}.\n", chosen->example, chosen->summary));
    options.footer(command.footer.empty() ? app.get_footer() : command.footer);
    for (const Option& option : command.options) {
      add_option(options, option);
    }
    app.parse(words);
  };
  try {
    if (general) {
      app.parse(words);  // throws, as it does for a command's --help
    }
    return chosen->run(command);
  } catch (const CLI::ExtrasError&) {  // its own message lists the words backwards
    throw InputError("not expected: {}; see rvvgemm-tune {} --help",
                     joined(app.remaining(true), " "), chosen->name);
  } catch (const CLI::ParseError& error) {
    if (error.get_exit_code() != 0) {
      throw InputError("{}; see rvvgemm-tune {} --help", error.what(), chosen->name);
    }
    return app.exit(error);
  }
}

}  // namespace rvvtune
