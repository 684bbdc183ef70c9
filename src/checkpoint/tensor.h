// Where a tensor lies in a model's files.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace rvvtune {

struct Tensor {
  std::string name;
  std::string type;                 // as our dtypes and types are named, where we have them
  std::vector<std::int64_t> shape;  // the outermost size first
  std::string file;
  std::int64_t offset = 0;  // from the start of the file, which holds all its bytes
  std::int64_t bytes = 0;
};

// `bytes` of the tensor's data, from `first` on.
std::vector<std::byte> read_data(const Tensor& tensor, std::int64_t first, std::int64_t bytes);

}  // namespace rvvtune
