#include "kernels/harness.h"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <deque>

#include "cpu/rounding.h"
#include "driver/linear.h"
#include "driver/weight.h"
#include "formats/geometry.h"
#include "machine/units.h"
#include "measure/edge_cases.h"
#include "measure/verifier.h"

namespace rvvtune::test {
namespace {

constexpr std::byte kUntouched{0xff};

// Under QEMU at VLEN 256, the first four workers of every test have an emulated matrix unit.
struct WithMatrixUnit : testing::Environment {
  void SetUp() override { ASSERT_EQ(set_up_units(), ""); }
};

// NOLINTNEXTLINE(cert-err58-cpp)
const testing::Environment* const kEnvironment =
    testing::AddGlobalTestEnvironment(new WithMatrixUnit);

class Buffers {
 public:
  explicit Buffers(Place place) : place_(place) {}

  std::span<std::byte> blank(std::size_t bytes, std::size_t element) {
    return buffers_.emplace_back(bytes, element, place_).bytes();
  }

  // The last row has no padding, so that the guard comes right after it.
  std::span<std::byte> rows(std::size_t count, std::size_t row_bytes, std::size_t gap,
                            std::size_t element) {
    return blank(count * (row_bytes + gap) - gap, element);
  }

  const std::byte* copy_rows(std::span<const std::byte> data, std::size_t count,
                             std::size_t padding, std::size_t element) {
    const std::size_t row_bytes = data.size() / count;
    std::byte* const copy = rows(count, row_bytes, padding * element, element).data();
    for (std::size_t row = 0; row < count; ++row) {
      std::memcpy(copy + row * (row_bytes + padding * element), &data[row * row_bytes], row_bytes);
    }
    return copy;
  }

  template <class T>
  const T* copy(const T* values, std::size_t count) {
    if (values == nullptr) {
      return nullptr;
    }
    return reinterpret_cast<const T*>(
        copy_rows(std::as_bytes(std::span(values, count)), 1, 0, sizeof(T)));
  }

 private:
  Place place_;
  std::deque<GuardedBuffer> buffers_;
};

// Each section is then moved to a buffer of its own, where a read past its end finds a guard.
rvvgemm_weight pack_guarded(const Target& target, const Operands& operands, const Config& config,
                            Buffers& buffers, std::int64_t padding) {
  const Problem& problem = operands.problem;
  const WeightOperands& given = operands.weight;
  const std::size_t element = rvvgemm::type_info(given.type).bytes;
  rvvgemm::Source source = given.source();
  source.data = buffers.copy_rows(given.data, static_cast<std::size_t>(problem.n),
                                  static_cast<std::size_t>(padding), element);
  source.stride += padding;
  source.scales = buffers.copy(source.scales, given.scales.size());
  source.permutation = buffers.copy(source.permutation, given.permutation.size());
  source.zero_points = buffers.copy(source.zero_points, given.zero_points.size());

  const rvvgemm::Geometry geometry = rvvgemm::geometry_of(problem.shape(), config.layout());
  const std::span<std::byte> buffer = buffers.blank(rvvgemm::round_up(geometry.total_bytes, 4), 4);
  rvvgemm_weight packed{};
  expect_ok(rvvgemm::pack(target, problem.shape(), config.layout(), source, buffer.data(),
                          buffer.size(), packed));

  const std::size_t scales = problem.group_size == 0 ? given.scales.size() : geometry.scales;
  rvvgemm_weight weight{};
  expect_ok(rvvgemm::describe(target, problem.shape(), config.layout(),
                              buffers.copy_rows(buffer.first(packed.data_bytes), 1, 0, element),
                              packed.data_bytes, buffers.copy(packed.scales, scales),
                              buffers.copy(packed.permutation, given.permutation.size()),
                              rvvgemm::Scales::unchecked, weight));
  return weight;
}

}  // namespace

GuardedBuffer::GuardedBuffer(std::size_t bytes, std::size_t element, Place place) {
  const auto page = static_cast<std::size_t>(sysconf(_SC_PAGESIZE));
  const std::size_t usable = rvvgemm::round_up(bytes + element, page);
  void* const start =
      mmap(nullptr, usable + 2 * page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  mapping_ = {static_cast<std::byte*>(start), usable + 2 * page};
  const std::span<std::byte> middle = mapping_.subspan(page, usable);
  mprotect(middle.data(), usable, PROT_READ | PROT_WRITE);
  std::memset(middle.data(), static_cast<int>(kUntouched), usable);
  bytes_ = place == Place::before_guard
               ? middle.last(bytes)
               : middle.subspan(place == Place::after_guard ? 0 : element, bytes);
}

GuardedBuffer::~GuardedBuffer() { munmap(mapping_.data(), mapping_.size()); }

std::vector<std::byte> run_kernel(const Target& target, const Operands& operands,
                                  const Config& config, Place place, std::int64_t padding) {
  const Problem& problem = operands.problem;
  const auto m = static_cast<std::size_t>(problem.m);
  Buffers buffers(place);
  const rvvgemm_weight weight = pack_guarded(target, operands, config, buffers, padding);

  const std::size_t y_element = rvvgemm::type_info(problem.y_type()).bytes;
  const std::size_t row_bytes = output_bytes(problem) / m;
  const std::size_t gap = static_cast<std::size_t>(padding) * y_element;
  const std::span<std::byte> y = buffers.rows(m, row_bytes, gap, y_element);
  const rvvgemm_schedule schedule = config.schedule();
  rvvgemm_call call = operands.inputs.call(problem, y.data());
  call.x = buffers.copy_rows(operands.inputs.x, m, static_cast<std::size_t>(padding),
                             rvvgemm::type_info(problem.x_type).bytes);
  call.x_stride += padding;
  call.y_stride += padding;
  call.x_scales = buffers.copy(call.x_scales, m);
  call.bias = buffers.copy(call.bias, static_cast<std::size_t>(problem.n));
  call.schedule = &schedule;
  call.workspace_bytes = plan_of(target, problem, config).workspace_bytes;
  call.workspace = buffers.blank(call.workspace_bytes, 1).data();
  expect_ok(rvvgemm::linear(target, rvvgemm::OneProduct(&weight, &call).list(), call));

  std::vector<std::byte> result(m * row_bytes);
  for (std::size_t row = 0; row < m; ++row) {
    const std::span<std::byte> rest = y.subspan(row * (row_bytes + gap));
    std::memcpy(&result[row * row_bytes], rest.data(), row_bytes);
    const auto after = rest.subspan(row_bytes, row + 1 < m ? gap : 0);
    EXPECT_EQ(std::ranges::count(after, kUntouched), std::ssize(after))
        << "Y's padding changed: " << describe(config);
  }
  return result;
}

testing::AssertionResult matches(const Reference& reference, const Operands& operands,
                                 const Config& config, const std::vector<std::byte>& y) {
  const std::string failure = reference.compare(y.data(), operands.problem.n).first_failure;
  if (failure.empty()) {
    return testing::AssertionSuccess();
  }
  return testing::AssertionFailure()
         << describe(operands.problem) << ' ' << describe(config) << ": " << failure;
}

testing::AssertionResult is_right(const Target& target, const Operands& operands,
                                  const Config& config) {
  const std::vector<std::byte> y = run_kernel(target, operands, config, Place::before_guard);
  if (y != run_kernel(target, operands, config, Place::after_guard) ||
      y != run_kernel(target, operands, config, Place::least_alignment, 3)) {
    return testing::AssertionFailure() << describe(operands.problem) << ' ' << describe(config)
                                       << ": the result depends on where the buffers lie";
  }
  return matches(operands.reference(), operands, config, y);
}

std::vector<Target> runnable_targets() {
  std::vector<Target> targets{rvvgemm::this_target()};
  if (targets.front().features.has(rvvgemm::Feature::avx2)) {
    targets.emplace_back();
  }
  return targets;
}

std::vector<Format> usual_formats(std::int32_t group_size) {
  std::vector<Format> formats;
  for (rvvgemm_dtype dtype = 0; const auto* format = rvvgemm::find_format(dtype); ++dtype) {
    formats.push_back(
        {dtype, format->usual_x_type, format->group_sizes.empty() ? 0 : group_size, false});
  }
  return formats;
}

std::vector<Config> named_configs(const Target& target, const Problem& problem) {
  std::vector<Config> configs;
  for (const char* const name : {"default", "sglang", "matrix"}) {
    const Config config = named_config(name, target, problem, 1);
    if (std::ranges::count(configs, config) == 0) {
      configs.push_back(config);
    }
  }
  return configs;
}

std::vector<Config> tallest_kernels(const Target& target, const Format& format) {
  const std::vector<Config> all = every_kernel(target, format);
  std::vector<Config> configs;
  for (std::size_t i = 0; i < all.size(); ++i) {
    const bool last =
        i + 1 == all.size() || all[i + 1].lmul != all[i].lmul || all[i + 1].method != all[i].method;
    if (last || (all[i].tile_rows == 1 && all[i + 1].tile_rows == 2)) {
      configs.push_back(all[i]);
    }
  }
  return configs;
}

Problem sized(const Format& format, std::int64_t m, std::int64_t n, std::int64_t k, bool bias) {
  const std::int64_t unit = rvvgemm::format_of(format.dtype).k_unit();
  return problem_of({"test", n, (k + unit - 1) / unit * unit, bias, 1, false}, format, m, false);
}

void fill_x(Operands& operands, float value) {
  for (std::int64_t i = 0; i < operands.problem.m * operands.problem.k; ++i) {
    set_element(operands.inputs.x, operands.problem.x_type, static_cast<std::size_t>(i), value);
  }
}

void set_element(std::vector<std::byte>& data, rvvgemm_type type, std::size_t index, float value) {
  auto bits = std::bit_cast<std::uint32_t>(value);
  if (type == RVVGEMM_TYPE_BF16) {
    bits >>= 16;
  } else if (type == RVVGEMM_TYPE_FP16) {
    const std::uint32_t normal = ((bits & 0x7fff'ffffU) - (112U << 23)) >> 13;
    const std::uint32_t special = std::isnan(value) ? 0x7e00U : 0x7c00U;
    const std::uint32_t size = std::isfinite(value) ? normal : special;
    bits = (bits >> 16 & 0x8000U) | (value == 0 ? 0 : size);
  }
  const std::size_t bytes = rvvgemm::type_info(type).bytes;
  std::memcpy(&data.at(index * bytes), &bits, bytes);
}

}  // namespace rvvtune::test
