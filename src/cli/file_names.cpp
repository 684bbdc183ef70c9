#include "cli/file_names.h"

#include <algorithm>
#include <cctype>

#include "input/error.h"
#include "input/words.h"
#include "machine/sysfs.h"
#include "report/destination.h"

namespace rvvtune {

std::string without(std::string_view extension, const std::string& name) {
  return name.substr(0,
                     name.size() - (lower_case(name).ends_with(extension) ? extension.size() : 0));
}

void require_replaceable(const std::string& path, std::string_view opening, std::string_view kind,
                         std::string_view option) {
  if (std::filesystem::exists(path) &&
      (!names_a_file(path) || first_line(path).find(opening) == std::string::npos)) {
    throw InputError("{} would be replaced, and is no {}; give another {}", path, kind, option);
  }
}

std::string local_base(std::string title) {
  constexpr std::size_t kLongestName = 100;
  std::ranges::replace_if(
      title,
      [](unsigned char letter) {
        return std::isalnum(letter) == 0 && letter != '.' && letter != '_';
      },
      '-');
  const std::filesystem::path folder = "results/local";
  std::error_code error;
  if (std::filesystem::create_directories(folder, error); error) {
    throw InputError("{}: cannot make the folder: {}; give --output", folder.string(),
                     error.message());
  }
  return folder / title.substr(0, kLongestName);
}

std::string unused_stem(const std::string& base) {
  std::string stem = base;
  const auto is_taken = [&stem](const char* extension) {
    return std::filesystem::exists(stem + extension);
  };
  for (int number = 2; std::ranges::any_of(std::array{".json", ".h", ".tuning", ".svg"}, is_taken);
       ++number) {
    stem = fmt::format("{}-{}", base, number);
  }
  return stem;
}

}  // namespace rvvtune
