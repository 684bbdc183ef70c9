#include "driver/tuning_file.h"

#include <charconv>
#include <memory>
#include <new>

#include "backend/kernel.h"
#include "driver/tuning.h"

namespace rvvgemm {
namespace {

// What a word of a later release stands for. No weight has it, and no kernel accepts it.
constexpr std::int32_t kUnknown = -1;

// The words of a text in turn. Once one is not as asked, the text counts as damaged.
class Words {
 public:
  explicit Words(std::string_view text) : rest_(text) {}

  [[nodiscard]] bool damaged() const { return damaged_; }
  [[nodiscard]] std::size_t bytes_left() const { return rest_.size(); }

  // Empty at the end.
  std::string_view next() {
    constexpr std::string_view kBlank = " \t\r\n";
    skip(rest_.find_first_not_of(kBlank));
    while (rest_.starts_with('#')) {
      skip(rest_.find_first_of("\r\n"));
      skip(rest_.find_first_not_of(kBlank));
    }
    const std::string_view word = rest_.substr(0, rest_.find_first_of(kBlank));
    skip(word.size());
    return word;
  }

  // Moves on only if `word` is next.
  bool take(std::string_view word) {
    Words ahead = *this;
    const bool found = ahead.next() == word;
    rest_ = found ? ahead.rest_ : rest_;
    return found;
  }

  Words& after(std::string_view key) {
    require(take(key));
    return *this;
  }

  template <class Number = std::int32_t>
  Number number(int base = 10) {
    return number_in<Number>(next(), base);
  }

  std::int32_t choice(std::span<const char* const> names) {
    const auto found = std::ranges::find(names, next());
    return found == names.end() ? kUnknown : static_cast<std::int32_t>(found - names.begin());
  }

  // In the word, '+' is a space and %XX is any byte. A name too long for `out` is no machine's.
  void text(CoreName& out) {
    std::string_view word = next();
    for (std::size_t length = 0; !word.empty() && length + 1 < out.size(); ++length) {
      const bool escaped = word.front() == '%';
      const char letter = word.front() == '+' ? ' ' : word.front();
      out[length] =
          escaped ? static_cast<char>(number_in<std::uint8_t>(word.substr(1, 2), 16)) : letter;
      word.remove_prefix(std::min<std::size_t>(escaped ? 3 : 1, word.size()));
    }
  }

  void require(bool holds) { damaged_ = damaged_ || !holds; }

 private:
  void skip(std::size_t bytes) { rest_.remove_prefix(std::min(bytes, rest_.size())); }

  template <class Number>
  Number number_in(std::string_view word, int base) {
    Number value{};
    const auto [end, error] = std::from_chars(word.data(), word.data() + word.size(), value, base);
    require(error == std::errc() && end == word.data() + word.size());
    return value;
  }

  std::string_view rest_;
  bool damaged_ = false;
};

// The start of the caller's buffer. The entries follow it, then the races, and then the entries'
// types of activations.
struct Parsed {
  rvvgemm_tuning_v3 tuning{};
  CoreName core{};

  [[nodiscard]] std::size_t bytes() const {
    return sizeof(Parsed) + tuning.race_count * sizeof(rvvgemm_race) +
           tuning.base.base.count * (sizeof(rvvgemm_tuning_entry) + sizeof(rvvgemm_type));
  }
};

rvvgemm_dtype dtype_called(std::string_view name) {
  for (rvvgemm_dtype id = 0; find_format(id) != nullptr; ++id) {
    if (name == format_of(id).name) {
      return id;
    }
  }
  return kUnknown;
}

rvvgemm_type type_called(std::string_view name) {
  const auto* const found = std::ranges::find(kTypes, name, &TypeInfo::name);
  return found == kTypes.end() ? kUnknown : static_cast<rvvgemm_type>(found - kTypes.begin());
}

Shape read_shape(Words& words) {
  return {dtype_called(words.next()), words.number(), words.number<std::int64_t>(),
          words.number<std::int64_t>()};
}

rvvgemm_tuning_entry read_entry(Words& words) {
  return {.shape = read_shape(words),
          .layout = {words.number(), words.choice(kLayoutFormatNames)},
          .m_first = words.number<std::int64_t>(),
          .m_last = words.take("any") ? INT64_MAX : words.number<std::int64_t>(),
          .schedule = words.take("default")
                          ? Schedule{}
                          : Schedule{words.choice(kMethodNames), words.number(), words.number(),
                                     words.number(), words.number(), words.number(), words.number(),
                                     words.number()}};
}

// With null arrays, it only checks the text and counts its entries and races.
Status read(std::string_view text, Parsed& parsed, rvvgemm_tuning_entry* entries = nullptr,
            rvvgemm_race* races = nullptr, rvvgemm_type* x_types = nullptr) {
  constexpr std::string_view kByteOrderMark = "\xef\xbb\xbf";
  text.remove_prefix(text.starts_with(kByteOrderMark) ? kByteOrderMark.size() : 0);
  Words words(text);
  if (!words.take(kTuningFileOpening)) {
    return RVVGEMM_ERROR_NOT_A_TUNING;
  }
  if (words.number() > kTuningFileVersion) {
    return RVVGEMM_ERROR_VERSION;
  }
  rvvgemm_tuning_v2& tuning = parsed.tuning.base;
  words.after("core").text(parsed.core);
  tuning.base = {
      .version = RVVGEMM_TUNING_VERSION_2,
      .machine = {parsed.core.data(), words.after("vlen").number(), words.after("cores").number()},
      .entries = entries,
      .count = 0};
  tuning.x_types = x_types;
  tuning.placement = words.after("placement").choice(kPlacementNames);
  words.require(tuning.placement != kUnknown);
  for (; !words.damaged() && words.take("entry"); ++tuning.base.count) {
    const rvvgemm_type x_type = type_called(words.next());
    const rvvgemm_tuning_entry entry = read_entry(words);
    if (entries != nullptr) {
      entries[tuning.base.count] = entry;
      x_types[tuning.base.count] = x_type;
    }
  }
  parsed.tuning.races = races;
  for (; !words.damaged() && words.take("race"); ++parsed.tuning.race_count) {
    const rvvgemm_race race{read_shape(words), words.choice(kRaceWinnerNames)};
    words.require(race.leave_to_engine != kUnknown);
    tuning.base.version = RVVGEMM_TUNING_VERSION_3;
    if (races != nullptr) {
      races[parsed.tuning.race_count] = race;
    }
  }
  const std::uint32_t checksum = tuning_checksum(text.substr(0, text.size() - words.bytes_left()));
  words.require(words.after("checksum").number<std::uint32_t>(16) == checksum);
  words.require(words.next().empty());
  return words.damaged() ? RVVGEMM_ERROR_DAMAGED_TUNING : RVVGEMM_OK;
}

}  // namespace

std::uint32_t tuning_checksum(std::string_view text) {
  std::uint32_t hash = 0x811c9dc5;
  const auto add = [&hash](char byte) {
    hash = (hash ^ static_cast<std::uint8_t>(byte)) * 0x01000193;
  };
  Words words(text);
  for (std::string_view word = words.next(); !word.empty(); word = words.next()) {
    std::ranges::for_each(word, add);
    add(' ');
  }
  return hash;
}

Status parsed_tuning_size(std::string_view text, std::size_t& bytes) {
  Parsed counted;
  const Status status = read(text, counted);
  if (status == RVVGEMM_OK) {
    bytes = counted.bytes() + alignof(Parsed) - 1;
  }
  return status;
}

Status parse_tuning(std::string_view text, void* buffer, std::size_t bytes,
                    const rvvgemm_tuning*& tuning) {
  Parsed counted;
  if (const Status status = read(text, counted); status != RVVGEMM_OK) {
    return status;
  }
  if (std::align(alignof(Parsed), counted.bytes(), buffer, bytes) == nullptr) {
    return RVVGEMM_ERROR_BUFFER;
  }
  auto* const parsed = new (buffer) Parsed;
  auto* const entries = reinterpret_cast<rvvgemm_tuning_entry*>(parsed + 1);
  auto* const races = reinterpret_cast<rvvgemm_race*>(entries + counted.tuning.base.base.count);
  tuning = &parsed->tuning.base.base;
  return read(text, *parsed, entries, races,
              reinterpret_cast<rvvgemm_type*>(races + counted.tuning.race_count));
}

}  // namespace rvvgemm
