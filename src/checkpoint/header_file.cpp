#include "checkpoint/header_file.h"

namespace rvvtune {

std::string opening_of(const std::filesystem::path& path) {
  std::error_code ignored;
  std::string text(std::filesystem::is_regular_file(path, ignored) ? 64 : 0, '\0');
  if (!text.empty()) {
    std::ifstream(path, std::ios::binary).read(text.data(), std::ssize(text));
  }
  return text;
}

bool is_lfs_pointer(const std::filesystem::path& path) {
  return opening_of(path).starts_with("version https://git-lfs");
}

HeaderFile::HeaderFile(std::string name) : name_(std::move(name)) {
  std::error_code error;
  size_ = static_cast<std::int64_t>(std::filesystem::file_size(name_, error));
  if (!error) {
    stream_.open(name_, std::ios::binary);
    error.assign(stream_ ? 0 : errno, std::generic_category());
  }
  if (error) {
    throw InputError("{}: cannot read it: {}", name_, error.message());
  }
  if (is_lfs_pointer(name_)) {
    throw InputError("{}: it is a Git LFS pointer, not the weights; run git lfs pull", name_);
  }
}

void HeaderFile::advance(std::uint64_t bytes) {
  if (std::cmp_greater(bytes, size_ - position_)) {
    throw InputError(
        "{}: it is truncated or damaged: at byte {}, its header needs {} more, and the file has {} "
        "in all; download it again",
        name_, position_, bytes, size_);
  }
  position_ += static_cast<std::int64_t>(bytes);
  if (position_ > kMostHeaderBytes) {
    throw InputError("{}: its header is larger than {} MiB, which is the limit", name_,
                     kMostHeaderBytes >> 20);
  }
}

std::string HeaderFile::text(std::uint64_t bytes) {
  advance(bytes);
  std::string text(bytes, '\0');
  if (!stream_.read(text.data(), std::ssize(text))) {
    throw InputError("{}: cannot read its header", name_);
  }
  return text;
}

void HeaderFile::skip(std::uint64_t bytes) {
  advance(bytes);
  stream_.ignore(static_cast<std::streamsize>(bytes));
}

std::int64_t HeaderFile::bytes_of(const Tensor& tensor, std::int64_t block_k,
                                  std::int64_t block_bytes) const {
  constexpr double kMostElements = 0x1p44;
  double elements = 1;
  for (const std::int64_t size : tensor.shape) {
    if (elements *= static_cast<double>(size);
        size < 0 || std::max(elements, static_cast<double>(size)) > kMostElements) {
      damaged("the tensor {:?} has the impossible shape [{}]", tensor.name,
              joined(tensor.shape, ", "));
    }
  }
  if ((tensor.shape.empty() ? 1 : tensor.shape.back()) % block_k != 0) {
    damaged("the rows of the tensor {:?} are no whole blocks of {}", tensor.name, tensor.type);
  }
  return static_cast<std::int64_t>(elements) / block_k * block_bytes;
}

void HeaderFile::add_tensors(std::vector<Tensor> tensors, std::int64_t data_start,
                             Checkpoint& to) const {
  std::ranges::sort(tensors, {},
                    [](const Tensor& one) { return std::pair(one.offset, one.bytes); });
  std::int64_t end = 0;
  for (Tensor& tensor : tensors) {
    if (tensor.offset < end) {
      damaged("the data of the tensor {:?} overlaps what comes before it", tensor.name);
    }
    if (tensor.offset > size_ - data_start - tensor.bytes) {
      throw InputError(
          "{}: it is truncated or damaged: the tensor {:?} ends past the file's {} bytes; download "
          "it again",
          name_, tensor.name, size_);
    }
    end = tensor.offset + tensor.bytes;
    tensor.offset += data_start;
    tensor.file = name_;
    to.tensors.push_back(std::move(tensor));
  }
  to.files.push_back(name_);
}

}  // namespace rvvtune
