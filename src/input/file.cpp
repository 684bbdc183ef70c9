#include "input/file.h"

#include <array>
#include <cstdio>
#include <memory>

#include "input/error.h"

namespace rvvtune {

std::string read_file(const std::filesystem::path& path, std::size_t most_bytes) {
  const auto close = [](std::FILE* open) { static_cast<void>(std::fclose(open)); };
  const std::unique_ptr<std::FILE, decltype(close)> file(std::fopen(path.c_str(), "rbe"), close);
  std::string text;
  std::array<char, 1 << 14> chunk{};
  while (file && std::feof(file.get()) == 0 && std::ferror(file.get()) == 0) {
    text.append(chunk.data(), std::fread(chunk.data(), 1, chunk.size(), file.get()));
    if (text.size() > most_bytes) {
      throw InputError("{}: larger than {} MiB", path.string(), most_bytes >> 20);
    }
  }
  if (!file || std::ferror(file.get()) != 0) {
    throw InputError("{}: cannot read it: {}", path.string(),
                     std::generic_category().message(errno));
  }
  return text;
}

}  // namespace rvvtune
