#include "cli/help.h"

#include <array>

namespace rvvtune {
namespace {

struct Group {
  const char* title;
  std::string_view options;  // each between spaces
};

// An option means the same in every command, so it has one group.
constexpr std::array kGroups{
    Group{"The problem",
          " --model --shape --phase --m --n --k --bias --engine --tokens --batch --context "
          "--memory --cache --reference "},
    Group{"The number formats", " --dtype --activations --group-size --act-order --head-dtype "},
    Group{"The config", " --vary --config --threads --peer --llama "},
    Group{"Your own kernel", " --kernel -D "},
    Group{"The run",
          " --simulate --budget --trials --repeat --strategy --seed --start-from --shard --resume "
          "--no-verify --cpuinfo "},
    Group{"The verdict", " --threshold --launch-noise --force "},
    Group{"Output", " --output --header --trace --format --json --explain --list-models "},
};

}  // namespace

void arrange_help(CLI::App& command, const std::string& example) {
  command.description("Example: rvvgemm-tune " + example + "\n\n" + command.get_description() +
                      ".\n");
  for (CLI::Option* const option : command.get_options()) {
    for (const Group& group : kGroups) {
      if (option->get_group() == "Options" &&
          group.options.find(" " + option->get_name() + " ") != std::string_view::npos) {
        option->group(group.title);
      }
    }
  }
}

}  // namespace rvvtune
