#include "input/embedded.h"

#include <array>

#include "input/json.h"

namespace rvvtune {
namespace {

struct EmbeddedFile {
  std::string_view folder;
  std::string_view name;
  std::string_view text;
};

constexpr std::array kFiles{
#include "embedded_files.inc"
};

}  // namespace

std::vector<std::string> embedded_names(std::string_view folder) {
  std::vector<std::string> names;
  for (const EmbeddedFile& file : kFiles) {
    if (file.folder == folder) {
      names.emplace_back(file.name);
    }
  }
  return names;
}

Json embedded_json(std::string_view folder, std::string_view name) {
  const std::string origin = fmt::format("configs/{}/{}.json", folder, name);
  for (const EmbeddedFile& file : kFiles) {
    if (file.folder == folder && file.name == name) {
      return parse_json(file.text, origin);
    }
  }
  throw InputError("{} is not built in", origin);
}

}  // namespace rvvtune
