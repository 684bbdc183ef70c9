// The outputs of SGLang's own kernels at VLEN 256, from the fixtures or RVVGEMM_SGLANG_VECTORS.
#include <cmath>
#include <map>
#include <set>

#include "cpu/target.h"
#include "input/json.h"
#include "input/words.h"
#include "machine/sysfs.h"
#include "measure/reference.h"
#include "rvvgemm/sglang.h"
#include "support/files.h"

namespace rvvtune::test {
namespace {

namespace sgl = rvvgemm::sglang;
using sgl::DType;
using sgl::Tensor;
using Tensors = std::map<std::string, Tensor>;

DType dtype_named(const Field& name) {
  return static_cast<DType>(
      choose("dtype", name.text(), {"fp32", "bf16", "fp16", "int8", "uint8", "int32", "int64"}));
}

Tensors read_tensors(const Field& fields) {
  Tensors tensors;
  for (const std::string& name : fields.keys()) {
    Tensor::Sizes sizes;
    for (const Field& size : fields[name]["shape"].items()) {
      sizes.push_back(size.integer(0, 1 << 24));
    }
    const Tensor tensor = Tensor::empty(dtype_named(fields[name]["dtype"]), sizes);
    const std::string hex = fields[name]["hex"].text();
    if (hex.size() != 2 * tensor.nbytes()) {
      throw InputError("{}: its hex does not fit its shape", fields[name].place());
    }
    for (std::size_t i = 0; i < tensor.nbytes(); ++i) {
      tensor.data<std::uint8_t>()[i] =
          static_cast<std::uint8_t>(std::stoi(hex.substr(2 * i, 2), nullptr, 16));
    }
    tensors.emplace(name, tensor);
  }
  return tensors;
}

std::vector<std::byte> bytes_in(const Tensor& tensor) {
  return {tensor.data<std::byte>(), tensor.data<std::byte>() + tensor.nbytes()};
}

rvvgemm_type element_type(DType dtype) {
  return std::map<DType, rvvgemm_type>{{DType::fp32, RVVGEMM_TYPE_FP32},
                                       {DType::bf16, RVVGEMM_TYPE_BF16},
                                       {DType::fp16, RVVGEMM_TYPE_FP16},
                                       {DType::int8, RVVGEMM_TYPE_INT8},
                                       {DType::uint8, RVVGEMM_TYPE_UINT8}}
      .at(dtype);
}

class VectorFile {
 public:
  explicit VectorFile(const Field& file)
      : op_(file["op"].text()),
        params_(file["params"]),
        inputs_(read_tensors(file["inputs"])),
        outputs_(read_tensors(file["outputs"])) {
    for (const std::string& key : params_.keys()) {
      choose("parameter", key, {"vlen", "is_packed", "group_size", "out_dtype"});
    }
    static_cast<void>(params_["vlen"].integer(256, 256));
  }

  // Throws for whatever it does not understand.
  void check() {
    if (op_ == "convert_weight_packed") {
      expect_bytes({{"packed", sgl::convert_weight_packed(in("weight"))}});
    } else if (op_ == "convert_weight_w4a8_dynamic_packed") {
      const auto packed =
          sgl::convert_weight_w4a8_dynamic_packed(in("weight_q"), in("scales"), group_size());
      expect_bytes({{"packed", packed.weight}, {"packed_scales", packed.scales}});
    } else if (op_ == "per_token_quant_int8_cpu") {
      const auto quantized = sgl::per_token_quant_int8_cpu(in("A"));
      expect_bytes({{"Aq", quantized.values}, {"As", quantized.scales}});
    } else {
      const Tensor out = multiply(false);
      EXPECT_EQ(bytes_in(multiply(true)), bytes_in(out));
      expect_close(out);
    }
    for (const auto& [name, tensor] : inputs_) {
      if (!used_.contains(name)) {
        throw InputError("{} takes no input {}", op_, name);
      }
    }
  }

 private:
  const Tensor& in(const std::string& name) {
    used_.insert(name);
    return inputs_.at(name);
  }
  sgl::OptionalTensor maybe(const std::string& name) {
    return inputs_.contains(name) ? std::optional(in(name)) : std::nullopt;
  }
  [[nodiscard]] std::int64_t group_size() const {
    return params_["group_size"].integer(1, 1 << 20);
  }

  Tensor multiply(bool pack) {
    if (op_ == "weight_w4a8_dynamic_linear") {
      const auto weight =
          pack ? sgl::convert_weight_w4a8_dynamic_packed(in("mat2"), in("scales"), group_size())
               : sgl::PackedW4a8{in("mat2"), in("scales")};
      return sgl::weight_w4a8_dynamic_linear(in("mat1"), weight.weight, weight.scales,
                                             maybe("bias"), maybe("input_permutation"),
                                             group_size(), pack);
    }
    const auto op = choose(
        "op", op_, {"weight_packed_linear", "int8_scaled_mm_cpu", "int8_scaled_mm_with_quant"});
    const Tensor weight = pack ? sgl::convert_weight_packed(in("mat2")) : in("mat2");
    if (op == 0) {
      return sgl::weight_packed_linear(in("mat1"), weight, maybe("bias"), pack);
    }
    const DType out = dtype_named(params_["out_dtype"]);
    return op == 1 ? sgl::int8_scaled_mm_cpu(in("mat1"), weight, in("scales1"), in("scales2"),
                                             maybe("bias"), out, pack)
                   : sgl::int8_scaled_mm_with_quant(in("mat1"), weight, in("scales2"),
                                                    maybe("bias"), out, pack);
  }

  void expect_like(const Tensors& ours) const {
    if (ours.size() != outputs_.size()) {
      throw InputError("{} has {} outputs", op_, ours.size());
    }
    for (const auto& [name, tensor] : ours) {
      if (tensor.dtype() != outputs_.at(name).dtype() ||
          tensor.sizes() != outputs_.at(name).sizes()) {
        throw InputError("{} has another dtype or shape", name);
      }
    }
  }

  void expect_bytes(const Tensors& ours) const {
    expect_like(ours);
    for (const auto& [name, tensor] : ours) {
      EXPECT_TRUE(bytes_in(tensor) == bytes_in(outputs_.at(name))) << name;
    }
  }

  // sum|x*w| + |bias|, on the operands as given.
  double magnitude(std::size_t row, std::size_t n, std::size_t k_count) {
    const auto value = [this](const std::string& name, std::size_t index, double absent) {
      return inputs_.contains(name)
                 ? rvvgemm::element_value(in(name).data(), element_type(in(name).dtype()), index)
                 : absent;
    };
    const bool nibbles = inputs_.contains("scales");
    const auto order = maybe("input_permutation");
    double sum = 0;
    for (std::size_t k = 0; k < k_count; ++k) {
      const std::size_t at = n * k_count + k;
      const double w = nibbles ? rvvgemm::element_value(in("mat2").data(), RVVGEMM_TYPE_INT4, at) *
                                     value("scales", at / static_cast<std::size_t>(group_size()), 1)
                               : value("mat2", at, 0);
      const std::size_t from = order ? static_cast<std::size_t>(order->data<std::int32_t>()[k]) : k;
      sum += std::abs(w * value("mat1", row * k_count + from, 0));
    }
    return sum * std::abs(value("scales1", row, 1) * value("scales2", n, 1)) +
           std::abs(value("bias", n, 0));
  }

  // We round BF16 where SGLang truncates, which the one unit in the last place covers.
  void expect_close(const Tensor& out) {
    expect_like({{"out", out}});
    const rvvgemm_type type = element_type(out.dtype());
    const auto n = static_cast<std::size_t>(out.size(1));
    const auto k = static_cast<std::size_t>(in("mat1").size(1));
    for (std::size_t i = 0; i < static_cast<std::size_t>(out.numel()); ++i) {
      const double theirs = rvvgemm::element_value(outputs_.at("out").data(), type, i);
      const double error = std::abs(rvvgemm::element_value(out.data(), type, i) - theirs);
      const double unit = unit_in_last_place(theirs, type);
      ASSERT_TRUE(error <= unit ||
                  error <= unit + 4 * std::sqrt(k) * 0x1p-24 * magnitude(i / n, i % n, k))
          << "element " << i << " is off by " << error;
    }
  }

  std::string op_;
  Field params_;
  Tensors inputs_;
  Tensors outputs_;
  std::set<std::string> used_;
};

void check_vector(const Json& json) { VectorFile(Field(json, "the vector")).check(); }

TEST(SglangVectors, EveryFileIsReproduced) {
  const char* const given = std::getenv("RVVGEMM_SGLANG_VECTORS");
  const std::filesystem::path folder = given != nullptr ? given : kFixtures / "sglang";
  if (rvvgemm::this_target().vlen != 256) {
    GTEST_SKIP() << "the vectors are for VLEN 256";
  }
  const auto files = entries_of(folder, "");
  ASSERT_FALSE(files.empty()) << folder << " has no files";
  for (const auto& file : files) {
    SCOPED_TRACE(file);
    EXPECT_NO_THROW(check_vector(read_json(file, kMostReportBytes)));
  }
}

TEST(SglangVectorReader, RefusesWhatItDoesNotUnderstand) {
  const Json quantise = parse_json(R"({"op": "per_token_quant_int8_cpu", "params": {"vlen": 256},
      "inputs": {"A": {"dtype": "bf16", "shape": [1, 3], "hex": "fe422040c0bf"}},
      "outputs": {"Aq": {"dtype": "uint8", "shape": [1, 3], "hex": "ff827e"},
                  "As": {"dtype": "fp32", "shape": [1], "hex": "0000803f"}}})",
                                   "fixture");
  check_vector(quantise);  // 127, 2.5 and -1.5, whose ties go to the even integer
  const auto with = [&](const char* pointer, const Json& value) {
    return [json = quantise, pointer, value]() mutable {
      json[Json::json_pointer(pointer)] = value;
      check_vector(json);
    };
  };
  EXPECT_THROW(with("/op", "conv2d")(), InputError);
  EXPECT_THROW(with("/params/stride", 2)(), InputError);
  EXPECT_THROW(with("/inputs/B", quantise["inputs"]["A"])(), InputError);
  EXPECT_THROW(with("/outputs/extra", quantise["inputs"]["A"])(), InputError);
}

}  // namespace
}  // namespace rvvtune::test
