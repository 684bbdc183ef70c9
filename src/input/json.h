// Reads JSON as people have it, and names the place of whatever is wrong with it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <nlohmann/json.hpp>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace rvvtune {

using Json = nlohmann::ordered_json;

inline constexpr std::size_t kMostSettingsBytes = std::size_t{16} << 20;
inline constexpr std::size_t kMostReportBytes = std::size_t{1} << 30;
inline constexpr std::size_t kMostJsonDepth = 64;

std::string read_file(const std::filesystem::path& path, std::size_t most_bytes);

// Python's bare NaN and Infinity become null. `origin` names the text in errors.
Json parse_json(std::string_view text, std::string_view origin);
[[noreturn]] void refuse_json(std::string_view origin, const Json::exception& error);

Json read_json(const std::filesystem::path& path, std::size_t most_bytes);

// Bytes that are not UTF-8, as a file name may hold, become U+FFFD. An indent of -1 gives one line.
std::string json_text(const Json& json, int indent);

// A value in a document, which must outlive it. Every accessor throws InputError with its path.
class Field {
 public:
  Field(const Json& json, std::string origin) : json_(&json), origin_(std::move(origin)) {}

  // A member that is null counts as absent.
  [[nodiscard]] std::optional<Field> find(std::string_view key) const;
  [[nodiscard]] Field operator[](std::string_view key) const;
  [[nodiscard]] std::vector<Field> items() const;
  [[nodiscard]] std::vector<Field> list(std::string_view key) const;  // empty if it is absent
  [[nodiscard]] std::vector<std::string> keys() const;

  [[nodiscard]] std::int64_t integer(std::int64_t least, std::int64_t most) const;
  [[nodiscard]] double number() const;  // not negative
  [[nodiscard]] bool boolean() const;
  [[nodiscard]] std::string text() const;

  [[nodiscard]] const Json& json() const { return *json_; }
  [[nodiscard]] std::string place() const;

 private:
  [[nodiscard]] Field child(const Json& json, const std::string& step) const;
  [[noreturn]] void expected(std::string_view what) const;

  const Json* json_;
  std::string origin_;
  std::string path_;
};

}  // namespace rvvtune
