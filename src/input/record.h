// Reads and writes a struct as a JSON object, from one list of its fields:
//
//   template <class Io> void fields(Io& io, Roof& roof) { io("share", roof.share); ... }
//
// A field that is absent or null keeps its value. An empty string or optional is written as null.
// A struct with a member `unknown` keeps there the fields of later releases, and writes them again.
#pragma once

#include <climits>

#include "input/json.h"

namespace rvvtune {

template <class T, template <class...> class Template>
inline constexpr bool kIsA = false;
template <template <class...> class Template, class... Arguments>
inline constexpr bool kIsA<Template<Arguments...>, Template> = true;

// Throws InputError with the place of the fault. Only a `signed_number` may be negative.
template <class T>
T read_as(const Field& field);

template <class T>
Json json_of(const T& value);

// `derived` is for a field that is written but never read, and `if_set` for one that is left out
// when it would be null. `word` keeps an index into `names`.
struct RecordReader {
  static constexpr bool kReads = true;
  Field field;

  template <class T>
  void operator()(std::string_view key, T& value) const {
    if (const auto found = field.find(key)) {
      value = read_as<T>(*found);
    }
  }
  template <class T>
  void required(std::string_view key, T& value) const {
    value = read_as<T>(field[key]);
  }
  void if_set(std::string_view key, auto& value) const { (*this)(key, value); }
  void derived(std::string_view key, const auto& /*compute*/) const {
    static_cast<void>(field.find(key));  // so it is not unknown
  }
  template <class T>
  void word(std::string_view key, T& value, const std::vector<std::string>& names) const {
    if (const auto found = field.find(key)) {
      value =
          static_cast<T>(choose(std::string(key) + " in " + field.place(), found->text(), names));
    }
  }
  void signed_number(std::string_view key, std::optional<double>& value) const {
    if (const auto found = field.find(key)) {
      value = found->json().is_number() ? found->json().get<double>() : found->number();
    }
  }
  // For a type with a reader and a writer of its own.
  void by(auto& value, const auto& read, const auto& /*write*/) const { value = read(field); }
  // For an object whose list of fields needs more than its value.
  template <class T>
  void object(std::string_view key, std::optional<T>& value, const auto& list) const {
    if (const auto found = field.find(key)) {
      RecordReader inner{*found};
      list(inner, value.emplace());
    }
  }
};

struct RecordWriter {
  static constexpr bool kReads = false;
  Json json = Json::object();

  void operator()(const std::string& key, const auto& value) { json[key] = json_of(value); }
  void required(const std::string& key, const auto& value) { (*this)(key, value); }
  template <class T>
  void if_set(const std::string& key, const T& value) {
    if (Json written = json_of(value);
        kIsA<T, std::optional> ? !written.is_null() : !written.empty()) {
      json[key] = std::move(written);
    }
  }
  void signed_number(const std::string& key, std::optional<double> value) { (*this)(key, value); }
  void derived(const std::string& key, const auto& compute) { (*this)(key, compute()); }
  void word(const std::string& key, auto value, const std::vector<std::string>& names) {
    json[key] = names.at(static_cast<std::size_t>(value));
  }
  void by(const auto& value, const auto& /*read*/, const auto& write) { json.update(write(value)); }
  void object(const std::string& key, auto& value, const auto& list) {
    if (RecordWriter inner; value) {
      list(inner, *value);
      json[key] = std::move(inner.json);
    }
  }
};

template <class T>
T read_as(const Field& field) {
  T value{};
  if constexpr (std::is_same_v<T, bool>) {
    value = field.boolean();
  } else if constexpr (std::is_integral_v<T>) {
    value = static_cast<T>(field.integer(0, sizeof(T) == 4 ? INT_MAX : std::int64_t{1} << 53));
  } else if constexpr (std::is_floating_point_v<T>) {
    value = field.number();
  } else if constexpr (std::is_same_v<T, std::string>) {
    value = field.text();
  } else if constexpr (kIsA<T, std::optional>) {
    value = read_as<typename T::value_type>(field);
  } else if constexpr (kIsA<T, std::vector>) {
    for (const Field& item : field.items()) {
      value.push_back(read_as<typename T::value_type>(item));
    }
  } else if constexpr (kIsA<T, std::map>) {
    for (const std::string& key : field.keys()) {
      if constexpr (std::is_same_v<typename T::key_type, int>) {
        RecordReader{field}(key,
                            value[static_cast<int>(parse_integer(field.place(), key, 0, INT_MAX))]);
      } else {
        RecordReader{field}(key, value[key]);
      }
    }
  } else if constexpr (requires { value.unknown; }) {
    value.unknown = field.unknown_to([&value](const Field& noting) {
      RecordReader reader{noting};
      fields(reader, value);
    });
  } else {
    RecordReader reader{field};
    fields(reader, value);
  }
  return value;
}

template <class T>
Json json_of(const T& value) {
  RecordWriter writer;
  if constexpr (std::is_arithmetic_v<T>) {
    return value;
  } else if constexpr (std::is_same_v<T, std::string>) {
    return value.empty() ? Json() : Json(value);
  } else if constexpr (kIsA<T, std::optional>) {
    return value ? json_of(*value) : Json();
  } else if constexpr (kIsA<T, std::vector>) {
    writer.json = Json::array();
    for (const auto& item : value) {
      writer.json.push_back(json_of(item));
    }
  } else if constexpr (kIsA<T, std::map>) {
    for (const auto& [key, item] : value) {
      writer(fmt::to_string(key), item);
    }
  } else {
    fields(writer, const_cast<T&>(value));  // the writer changes nothing
    if constexpr (requires { value.unknown; }) {
      for (const auto& [key, text] : value.unknown) {
        writer.json.emplace(key, parse_json(text, key));
      }
    }
  }
  return std::move(writer.json);
}

// Calls `list` on the value, whose fields lie among those of its parent, if that has the field
// `key`.
template <class Io, class T>
void inline_fields(Io& io, const char* key, std::optional<T>& value, const auto& list) {
  if constexpr (Io::kReads) {
    if (io.field.json().contains(key)) {
      value.emplace();
    }
  }
  if (value) {
    list(*value);
  }
}

}  // namespace rvvtune
