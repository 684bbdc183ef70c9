// A file whose header is read from the front, and trusted in nothing.
#pragma once

#include <cstring>
#include <fstream>

#include "checkpoint/checkpoint.h"
#include "input/error.h"

namespace rvvtune {

// These bound the time and memory that a lying header can take. Real ones are far smaller.
inline constexpr std::int64_t kMostHeaderBytes = std::int64_t{100} << 20;
inline constexpr std::size_t kMostTensors = 1 << 18;
inline constexpr std::size_t kMostDimensions = 8;
inline constexpr std::size_t kMostNameBytes = 512;

class HeaderFile {
 public:
  // Throws InputError for what cannot be read, and for a pointer of Git LFS.
  explicit HeaderFile(std::string name);

  std::string text(std::uint64_t bytes);
  void skip(std::uint64_t bytes);

  // Both formats are little-endian, as all our machines are.
  template <class T>
  T number() {
    T value{};
    std::memcpy(&value, text(sizeof value).data(), sizeof value);
    return value;
  }

  // The bytes that a shape takes in blocks of `block_k` elements of its last size.
  [[nodiscard]] std::int64_t bytes_of(const Tensor& tensor, std::int64_t block_k,
                                      std::int64_t block_bytes) const;

  // Moves tensors whose offsets count from `data_start` into the checkpoint, if the file holds
  // them.
  void add_tensors(std::vector<Tensor> tensors, std::int64_t data_start, Checkpoint& to) const;

  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] std::int64_t position() const { return position_; }
  [[nodiscard]] std::int64_t size() const { return size_; }

  template <class... Args>
  [[noreturn]] void damaged(fmt::format_string<Args...> format, Args&&... args) const {
    throw InputError("{}: its header is damaged: {}", name_,
                     fmt::format(format, std::forward<Args>(args)...));
  }

  // For a header that may be sound, but has more than `most` of something.
  [[noreturn]] void above_limit(std::size_t most, std::string_view what) const {
    throw InputError("{}: its header is above the limit of {} {}", name_, most, what);
  }

 private:
  void advance(std::uint64_t bytes);

  std::string name_;
  std::ifstream stream_;
  std::int64_t size_ = 0;
  std::int64_t position_ = 0;
};

// The first bytes of a regular file; empty for anything else, so that no pipe is drained.
std::string opening_of(const std::filesystem::path& path);
bool is_lfs_pointer(const std::filesystem::path& path);

// Each adds a file to the checkpoint. The first gives the number of parts that it says it is one
// of.
std::int64_t read_gguf(HeaderFile& file, Checkpoint& checkpoint);
void read_safetensors(HeaderFile& file, Checkpoint& checkpoint);

}  // namespace rvvtune
