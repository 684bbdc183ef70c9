// The files that one command writes. All are checked before any work, so that none destroys an
// input, another output or the result of a finished run.
#pragma once

#include "input/words.h"
#include "models/model.h"
#include "output/destination.h"

namespace rvvtune {

// `role` names it in messages, as "the report" or "the model's config".
struct NamedFile {
  std::string role;
  Given name;
};

class Outputs {
 public:
  // Throws InputError if an output cannot be written, or is one of `protected_files` or another
  // output. Files without a name are skipped. With `json`, the first output is to be printed too.
  Outputs(const std::vector<NamedFile>& outputs, const std::vector<NamedFile>& protected_files,
          bool json = false);

  // Whether to print JSON. If that goes to stdout as a file already, the table goes to stderr.
  [[nodiscard]] bool prints_json() const { return json_; }

  [[nodiscard]] Given name_of(const std::string& role) const;

  // `texts` is by role. Files come before streams, which may block or break. Where the text of an
  // interrupted run would replace that of a complete one, the latter is kept beside it.
  void write(const std::map<std::string, std::string>& texts) const;

 private:
  std::vector<std::pair<std::string, Destination>> by_role_;
  bool json_;
};

// `others`, and the files of `model` unless that is null.
std::vector<NamedFile> with_files_of(const Model* model, std::vector<NamedFile> others);

inline constexpr std::array kOwnExtensions{".json", ".h", ".tuning", ".svg"};
inline constexpr const char* kTheReport = "the report";
inline constexpr const char* kTheProfile = "the board's profile";

}  // namespace rvvtune
