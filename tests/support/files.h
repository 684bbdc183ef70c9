// Folders and files for tests.
#pragma once

#include <gtest/gtest.h>

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <sstream>
#include <string>
#include <vector>

#include "input/error.h"
#include "input/record.h"

namespace rvvtune::test {

inline const std::filesystem::path kFixtures = RVVGEMM_SOURCE "/tests/fixtures";

class TempFolder {
 public:
  TempFolder() {
    std::string name = std::filesystem::temp_directory_path() / "rvvgemm test XXXXXX";
    path_ = mkdtemp(name.data());
  }
  TempFolder(const TempFolder&) = delete;
  TempFolder& operator=(const TempFolder&) = delete;
  ~TempFolder() {
    std::error_code ignored;
    std::filesystem::remove_all(path_, ignored);
  }

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }
  [[nodiscard]] std::string operator/(const std::string& name) const { return path_ / name; }

  std::string write(const std::string& name, const std::string& text) {
    std::filesystem::create_directories((path_ / name).parent_path());
    std::ofstream(path_ / name, std::ios::binary) << text;
    return path_ / name;
  }

 private:
  std::filesystem::path path_;
};

inline testing::AssertionResult has(const std::string& text, const std::string& part) {
  if (text.find(part) == std::string::npos) {
    return testing::AssertionFailure() << "no \"" << part << "\" in:\n" << text;
  }
  return testing::AssertionSuccess();
}

// That `action` throws an `Error` whose message has `part`.
template <class Error = InputError, class Action>
testing::AssertionResult refuses(const Action& action, const std::string& part) {
  try {
    action();
  } catch (const Error& error) {
    return has(error.what(), part);
  }
  return testing::AssertionFailure()
         << "it was accepted, where the error should have had \"" << part << '"';
}

}  // namespace rvvtune::test
