// A place in a JSON document. Headers include this, and not json.h, whose library takes seconds and
// a hundred megabytes to compile.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <nlohmann/json_fwd.hpp>

#include "input/error.h"
#include "input/file.h"
#include "input/words.h"

namespace rvvtune {

using Json = nlohmann::ordered_json;

// The members of an object that this version does not know, each as its text.
using UnknownFields = std::map<std::string, std::string>;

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

  // Calls `read` on this object, and gives the members that it never looked for.
  UnknownFields unknown_to(const std::function<void(const Field&)>& read) const;

  [[nodiscard]] const Json& json() const { return *json_; }
  [[nodiscard]] std::string place() const;

 private:
  [[nodiscard]] Field child(const Json& json, const std::string& step) const;
  [[noreturn]] void expected(std::string_view what) const;

  const Json* json_;
  std::string origin_;
  std::string path_;
  std::vector<std::string>* sought_ = nullptr;  // within unknown_to, the keys so far
};

}  // namespace rvvtune
