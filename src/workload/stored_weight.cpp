#include "workload/stored_weight.h"

#include <cstring>
#include <numeric>

namespace rvvtune {
namespace {

// A whole tensor, whose size need not be what its layer implies.
class Elements {
 public:
  Elements(const Linear& linear, const std::string& part) : tensor_(tensor_of(linear, part)) {
    data_ = read_data(tensor_, 0, tensor_.bytes);
  }

  [[nodiscard]] std::uint32_t word(std::int64_t index) const {
    std::uint32_t value = 0;
    std::memcpy(&value, at(index, sizeof value), sizeof value);
    return value;
  }

  [[nodiscard]] unsigned nibble(std::int64_t index, std::int64_t place) const {
    return word(index) >> (4 * place) & 15U;
  }

  [[nodiscard]] float number(std::int64_t index) const {
    const auto type = parse_activations("type of the scales " + tensor_.name, tensor_.type);
    return static_cast<float>(
        rvvgemm::element_value(at(index, rvvgemm::type_info(type).bytes), type, 0));
  }

  [[nodiscard]] const std::byte* at(std::int64_t index, std::size_t bytes) const {
    if ((static_cast<std::size_t>(index) + 1) * bytes > data_.size()) {
      throw InputError("{}: the tensor {:?} is too small for the others of its layer", tensor_.file,
                       tensor_.name);
    }
    return &data_[static_cast<std::size_t>(index) * bytes];
  }

 private:
  static const Tensor& tensor_of(const Linear& linear, const std::string& part) {
    if (!linear.tensors.contains(part)) {
      const Tensor& other = linear.tensors.begin()->second;
      throw InputError("{}: there is no {} beside the tensor {:?}", other.file, part, other.name);
    }
    return linear.tensors.at(part);
  }

  const Tensor& tensor_;
  std::vector<std::byte> data_;
};

void read_rows(const Linear& linear, const Channels& channels, WeightOperands& weight) {
  const auto element = static_cast<std::int64_t>(rvvgemm::type_info(weight.type).bytes);
  const std::int64_t row = weight.stride * element;
  if (!linear.transposed) {
    weight.data =
        read_data(linear.tensors.at("weight"), (channels.copy * linear.n + channels.first) * row,
                  channels.count * row);
    return;
  }
  const std::vector<std::byte> all =
      read_data(linear.tensors.at("weight"), channels.copy * linear.n * row, linear.n * row);
  for (std::int64_t n = channels.first; n < channels.first + channels.count; ++n) {
    for (std::int64_t k = 0; k < linear.k; ++k) {
      const auto first = all.begin() + (k * linear.n + n) * element;
      weight.data.insert(weight.data.end(), first, first + element);
    }
  }
}

// The four ways to pack unsigned nibbles into words. docs/library.md gives three. AWQ's GEMV packs
// rows as compressed-tensors does, but pads each row of scales, and packs the zero points along it.
class Nibbles {
 public:
  explicit Nibbles(const Linear& linear)
      : linear_(linear),
        by_rows_(linear.encoding == Encoding::packed_rows),
        gemv_(linear.encoding == Encoding::awq_gemv),
        groups_(static_cast<std::int64_t>(
            rvvgemm::groups_of({0, linear.storage.group_size, linear.n, linear.k}))),
        row_of_scales_(gemv_ ? linear.tensors.at("scales").shape.back() : groups_),
        levels_(linear, by_rows_ ? "weight_packed" : "qweight"),
        scales_(linear, by_rows_ ? "weight_scale" : "scales") {
    if (rvvgemm::format_of(linear.storage.dtype).has_zero_points) {
      zeros_.emplace(linear, by_rows_ ? "weight_zero_point" : "qzeros");
    }
  }

  void read(const Channels& channels, WeightOperands& weight) const {
    const unsigned flips = zeros_ ? 0 : 8;  // which make a level less 8
    const auto stored = [&](std::int64_t n, std::int64_t k) {
      if (k >= linear_.k) {
        return 0U;
      }
      return flips ^
             level(n, weight.permutation.empty() ? k
                                                 : weight.permutation[static_cast<std::size_t>(k)]);
    };
    for (std::int64_t n = channels.first; n < channels.first + channels.count; ++n) {
      for (std::int64_t k = 0; k < linear_.k; k += 2) {
        weight.data.push_back(static_cast<std::byte>(stored(n, k) | stored(n, k + 1) << 4));
      }
      for (std::int64_t group = 0; group < groups_; ++group) {
        weight.scales.push_back(
            scales_.number(by_rows_ || gemv_ ? n * row_of_scales_ + group : group * linear_.n + n));
        if (zeros_) {
          weight.zero_points.push_back(static_cast<std::uint8_t>(zero(*zeros_, n, group)));
        }
      }
    }
  }

 private:
  [[nodiscard]] unsigned along_n(const Elements& words, std::int64_t row, std::int64_t n) const {
    return words.nibble((row * linear_.n + n) / 8,
                        linear_.encoding == Encoding::awq ? n % 8 / 2 + n % 2 * 4 : n % 8);
  }

  [[nodiscard]] unsigned level(std::int64_t n, std::int64_t k) const {
    if (linear_.encoding == Encoding::awq) {
      return along_n(levels_, k, n);
    }
    return levels_.nibble(by_rows_ || gemv_ ? (n * linear_.k + k) / 8 : k / 8 * linear_.n + n,
                          k % 8);
  }

  [[nodiscard]] unsigned zero(const Elements& zeros, std::int64_t n, std::int64_t group) const {
    if (gemv_) {
      return zeros.nibble((n * row_of_scales_ + group) / 8, group % 8);
    }
    return by_rows_ ? zeros.nibble(n / 8 * groups_ + group, n % 8)
                    : along_n(zeros, group, n) + (linear_.encoding == Encoding::gptq ? 1 : 0);
  }

  const Linear& linear_;
  bool by_rows_;
  bool gemv_;
  std::int64_t groups_;
  std::int64_t row_of_scales_;
  Elements levels_;
  Elements scales_;
  std::optional<Elements> zeros_;
};

std::vector<std::int32_t> columns_by_group(const Linear& linear) {
  const Elements group_of(linear, "g_idx");
  std::vector<std::int32_t> columns(static_cast<std::size_t>(linear.k));
  std::iota(columns.begin(), columns.end(), 0);
  std::ranges::stable_sort(columns, {}, [&](std::int32_t column) { return group_of.word(column); });
  return columns;
}

}  // namespace

WeightOperands read_weight(const Linear& linear, const Channels& channels) {
  const rvvgemm::WeightFormat& format = rvvgemm::format_of(linear.storage.dtype);
  WeightOperands weight;
  weight.type = format.stored;
  weight.stride = format.row_elements(linear.k);
  if (linear.encoding == Encoding::plain || linear.encoding == Encoding::int8) {
    read_rows(linear, channels, weight);
  } else {
    weight.permutation = linear.storage.act_order ? columns_by_group(linear) : weight.permutation;
    Nibbles(linear).read(channels, weight);
  }
  if (linear.encoding == Encoding::int8) {
    const Elements scales(linear, "weight_scale");
    for (std::int64_t n = 0; n < channels.count; ++n) {
      weight.scales.push_back(scales.number(channels.copy * linear.n + channels.first + n));
    }
  }
  return weight;
}

}  // namespace rvvtune
