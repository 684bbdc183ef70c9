// A file or a folder that lasts as long as this object.
#pragma once

#include <cstdint>
#include <filesystem>

namespace rvvtune {

class Temporary {
 public:
  enum class Kind : std::uint8_t { file, folder };

  // It first removes those that a killed run left in `parent`. Throws std::system_error.
  Temporary(const std::filesystem::path& parent, Kind kind);
  Temporary(const Temporary&) = delete;
  Temporary& operator=(const Temporary&) = delete;
  ~Temporary();

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }
  [[nodiscard]] int descriptor() const { return descriptor_; }  // a file's is open for writing

 private:
  std::filesystem::path path_;
  int descriptor_ = -1;  // its lock tells other runs that the owner is alive
};

}  // namespace rvvtune
