// Checkpoints for tests: the fixtures, and safetensors files with any header.
#pragma once

#include "checkpoint/checkpoint.h"
#include "models/model.h"
#include "support/files.h"

namespace rvvtune::test {

inline std::string checkpoint(const std::string& name) { return kFixtures / "checkpoints" / name; }

inline std::string safetensors_of(const std::string& header, const std::string& data = "") {
  const std::uint64_t length = header.size();
  return std::string(reinterpret_cast<const char*>(&length), sizeof length) + header + data;
}

struct NamedTensor {
  std::string name;
  std::string dtype;
  std::vector<std::size_t> shape;
  std::string data;
};

inline std::string safetensors_of(const std::vector<NamedTensor>& tensors) {
  Json header = Json::object();
  std::string data;
  for (const NamedTensor& tensor : tensors) {
    header[tensor.name] = {{"dtype", tensor.dtype},
                           {"shape", tensor.shape},
                           {"data_offsets", {data.size(), data.size() + tensor.data.size()}}};
    data += tensor.data;
  }
  return safetensors_of(header.dump(), data);
}

inline std::string rows_of(const Model& model) {
  std::string rows;
  for (const Layer& layer : model.layers) {
    rows += fmt::format("{} {} {} {:d} {} {:d}\n", layer.name, layer.n, layer.k, layer.bias,
                        layer.calls_per_token, layer.tied);
  }
  return rows;
}

}  // namespace rvvtune::test
