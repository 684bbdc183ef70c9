// A place that the user named for a command's output: a file, or a stream such as stdout or a FIFO.
#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <string>
#include <string_view>

namespace rvvtune {

class Destination {
 public:
  // "-" is stdout. It changes no file, and throws InputError if write() would fail for want of a
  // folder, of permission or of a reader.
  explicit Destination(std::string name);

  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] bool is_file() const { return stream_ == nullptr; }
  [[nodiscard]] bool is_stdout() const;

  // Whether writing here would change `path`, by any of its names.
  [[nodiscard]] bool reaches(const std::filesystem::path& path) const;

  // A file is replaced, through any links, so that a reader or a crash finds the old content or the
  // new and never a part. A stream is written where it stands.
  void write(std::string_view text) const { prepare(text)(); }

  // The same in two steps, for files that belong together. This one takes the room on the disk and
  // changes no file. The one that it returns needs this object and `text` to be still there.
  [[nodiscard]] std::function<void()> prepare(std::string_view text) const;

 private:
  std::string name_;
  std::shared_ptr<const int> stream_;  // its descriptor
};

// Whether the name is that of a file, present or not, and not that of a stream.
bool names_a_file(const std::string& name);

}  // namespace rvvtune
