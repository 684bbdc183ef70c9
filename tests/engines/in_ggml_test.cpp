// Our buffer beside ggml's plain one, with the kinds of case that test-backend-ops has for MUL_MAT.
// That program never reaches an extra buffer type.
//
// ggml loads these tests as a back end into one of llama.cpp's programs. They load ours from
// $BACK_END, run, and end the process.
#include <dlfcn.h>
#include <ggml-cpp.h>
#include <ggml-cpu/traits.h>
#include <gtest/gtest.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <random>
#include <span>

ggml::cpu::extra_buffer_type::~extra_buffer_type() = default;

namespace {

using Bytes = std::vector<std::byte>;
using Floats = std::vector<float>;
using Build = std::function<ggml_tensor*(ggml_context*, ggml_tensor* w)>;

template <class Function>
Function cpu_function(const char* name) {
  return reinterpret_cast<Function>(
      ggml_backend_reg_get_proc_address(ggml_backend_reg_by_name("CPU"), name));
}

ggml_backend_dev_t cpu_device() { return ggml_backend_dev_by_type(GGML_BACKEND_DEVICE_TYPE_CPU); }

ggml_backend_buffer_type_t our_type() {
  return *cpu_function<ggml_backend_dev_get_extra_bufts_t>("ggml_backend_dev_get_extra_bufts")(
      cpu_device());
}

ggml_context_ptr new_context() { return ggml_context_ptr(ggml_init({1 << 20, nullptr, true})); }

Bytes random_rows(ggml_type type, std::int64_t k, std::int64_t rows) {
  std::mt19937 random(static_cast<unsigned>(k + rows));
  Floats values(static_cast<std::size_t>(k * rows));
  std::ranges::generate(values,
                        [&] { return std::uniform_real_distribution(-1.0F, 1.0F)(random); });
  Bytes bytes(ggml_row_size(type, k * rows));
  ggml_quantize_chunk(type, values.data(), bytes.data(), 0, rows, k, nullptr);
  return bytes;
}

// As llama.cpp asks before it places a weight.
bool is_taken(ggml_type type, const Build& build, std::int64_t experts = 1) {
  const ggml_context_ptr context = new_context();
  const ggml_backend_buffer_ptr empty(ggml_backend_buft_alloc_buffer(our_type(), 0));
  ggml_tensor* const w = ggml_new_tensor_3d(context.get(), type, 256, 64, experts);
  w->buffer = empty.get();
  return ggml_backend_dev_supports_op(cpu_device(), build(context.get(), w));
}

Build times_rows(std::int64_t m, ggml_type type = GGML_TYPE_F32) {
  return [=](ggml_context* context, ggml_tensor* w) {
    return ggml_mul_mat(context, w, ggml_new_tensor_2d(context, type, w->ne[0], m));
  };
}

// As in llama.cpp, the ids are a view of the first of each token's sorted experts. A token has
// `rows` rows of X, each followed by `gap` values.
Build times_experts(std::int64_t tokens, std::int64_t chosen, std::int64_t rows,
                    std::int64_t gap = 0) {
  return [=](ggml_context* context, ggml_tensor* w) {
    ggml_tensor* const sorted = ggml_argsort(
        context, ggml_new_tensor_2d(context, GGML_TYPE_F32, w->ne[2], tokens), GGML_SORT_ORDER_ASC);
    ggml_tensor* const all =
        ggml_new_tensor_3d(context, GGML_TYPE_F32, w->ne[0] + gap, rows, tokens);
    return ggml_mul_mat_id(
        context, w, ggml_view_3d(context, all, w->ne[0], rows, tokens, all->nb[1], all->nb[2], 0),
        ggml_view_2d(context, sorted, chosen, tokens, sorted->nb[1], 0));
  };
}

// Through ggml's scheduler, as in the engine. Every leaf but `w` gets random values.
Floats result_of(const Build& build, ggml_tensor* w, int threads) {
  const ggml_backend_ptr cpu(ggml_backend_dev_init(cpu_device(), nullptr));
  cpu_function<ggml_backend_set_n_threads_t>("ggml_backend_set_n_threads")(cpu.get(), threads);
  const ggml_context_ptr context = new_context();
  ggml_tensor* const y = build(context.get(), w);
  ggml_cgraph* const graph = ggml_new_graph(context.get());
  ggml_build_forward_expand(graph, y);
  ggml_backend* backend = cpu.get();
  const ggml_backend_sched_ptr scheduler(
      ggml_backend_sched_new(&backend, nullptr, 1, 64, false, false));
  std::vector<ggml_tensor*> inputs;
  for (ggml_tensor* tensor = ggml_get_first_tensor(context.get()); tensor != nullptr;
       tensor = ggml_get_next_tensor(context.get(), tensor)) {
    if (tensor->op == GGML_OP_NONE) {
      ggml_set_input(inputs.emplace_back(tensor));
    }
  }
  ggml_backend_sched_alloc_graph(scheduler.get(), graph);
  for (ggml_tensor* const input : inputs) {
    ggml_backend_tensor_set(input, random_rows(input->type, input->ne[0], ggml_nrows(input)).data(),
                            0, ggml_nbytes(input));
  }
  EXPECT_EQ(ggml_backend_sched_graph_compute(scheduler.get(), graph), GGML_STATUS_SUCCESS);
  Floats result(static_cast<std::size_t>(ggml_nelements(y)));
  ggml_backend_tensor_get(y, result.data(), 0, ggml_nbytes(y));
  return result;
}

// One weight, in our buffer and in ggml's.
struct Twins {
  Twins(ggml_type type, std::int64_t n, std::int64_t k, std::int64_t experts = 1)
      : rows(random_rows(type, k, n * experts)) {
    for (const auto& [tensor, kind] :
         {std::pair(&ours, our_type()), std::pair(&plain, ggml_backend_cpu_buffer_type())}) {
      ggml_context* const context = contexts.emplace_back(new_context()).get();
      *tensor = ggml_new_tensor_3d(context, type, k, n, experts);
      ggml_backend_buffer_set_usage(
          buffers.emplace_back(ggml_backend_alloc_ctx_tensors_from_buft(context, kind)).get(),
          GGML_BACKEND_BUFFER_USAGE_WEIGHTS);
    }
  }

  void set(std::size_t first = 0, std::size_t end = SIZE_MAX) {
    for (ggml_tensor* const tensor : {ours, plain}) {
      ggml_backend_tensor_set(tensor, &rows[first], first, std::min(end, rows.size()) - first);
    }
  }

  [[nodiscard]] bool is_packed() const {
    return !std::equal(rows.begin(), rows.end(), static_cast<std::byte*>(ours->data));
  }

  // ggml's own code would make nonsense of a packed weight. The bound is that of test-backend-ops.
  void expect_our_product(const Build& build, int threads = 2) const {
    const Floats got = result_of(build, ours, threads);
    const Floats expected = result_of(build, plain, 1);
    double errors = 0;
    double squares = 0;
    for (std::size_t i = 0; i < got.size(); ++i) {
      errors += (got[i] - expected[i]) * (got[i] - expected[i]);
      squares += expected[i] * expected[i];
    }
    EXPECT_LT(errors, 5e-4 * squares);
    EXPECT_TRUE(is_packed());
  }

  void expect_ggmls_result(const Build& build) const {
    const Floats got = result_of(build, ours, 2);
    const Floats expected = result_of(build, plain, 2);
    EXPECT_TRUE(
        std::ranges::equal(std::as_bytes(std::span(got)), std::as_bytes(std::span(expected))));
    EXPECT_FALSE(is_packed());
  }

  Bytes rows;
  std::vector<ggml_context_ptr> contexts;
  std::vector<ggml_backend_buffer_ptr> buffers;
  ggml_tensor* ours = nullptr;
  ggml_tensor* plain = nullptr;
};

class Weight : public testing::TestWithParam<ggml_type> {
 protected:
  Twins twins{GetParam(), 70, 512};
};

TEST_P(Weight, IsPlacedInOurBufferForAProductAndNothingElse) {
  EXPECT_STREQ(ggml_backend_buft_name(our_type()), "CPU_RVVGEMM");
  EXPECT_TRUE(is_taken(GetParam(), times_rows(512)));
  EXPECT_FALSE(is_taken(GetParam(), [](ggml_context* context, ggml_tensor* w) {
    return ggml_get_rows(context, w, ggml_new_tensor_1d(context, GGML_TYPE_I32, 1));
  }));
}

TEST_P(Weight, GivesGgmlsProductAtEverySizeAndThreadCount) {
  const std::int64_t block = ggml_blck_size(GetParam());
  for (const auto& [n, k] : {std::pair<std::int64_t, std::int64_t>(16, 256),
                             {129, 3 * std::max<std::int64_t>(block, 67 / block * block)},
                             {5, 2048}}) {
    Twins sized(GetParam(), n, k);
    sized.set();
    for (const int m : {1, 2, 3, 4, 5, 6, 7, 8, 9, 16, 67}) {
      SCOPED_TRACE(testing::Message() << "M=" << m << " N=" << n << " K=" << k);
      sized.expect_our_product(times_rows(m), 1 + m % 3);
    }
  }
}

TEST_P(Weight, TakesActivationsThatAreBatchedStridedOrPermuted) {
  twins.set();
  for (const std::int64_t m : {1, 5}) {
    for (const auto& order : {std::array{0, 1, 2, 3}, std::array{0, 2, 1, 3},
                              std::array{0, 1, 3, 2}, std::array{0, 3, 2, 1}}) {
      for (const std::int64_t gap : {0, 32}) {
        twins.expect_our_product([&](ggml_context* context, ggml_tensor* w) {
          ggml_tensor* const all =
              ggml_new_tensor_4d(context, GGML_TYPE_F32, w->ne[0] + gap, m, 3, 2);
          ggml_tensor* const x =
              ggml_view_4d(context, all, w->ne[0], m, 3, 2, all->nb[1], all->nb[2], all->nb[3], 0);
          return ggml_mul_mat(context, w,
                              ggml_permute(context, x, order[0], order[1], order[2], order[3]));
        });
      }
    }
  }
}

TEST_P(Weight, ExpertsGiveGgmlsProductForEveryBatch) {
  EXPECT_TRUE(is_taken(GetParam(), times_experts(512, 2, 2), 8));
  Twins experts(GetParam(), 70, 256, 8);
  experts.set();
  for (const int tokens : {1, 2, 5, 33}) {
    for (const auto& [chosen, rows] : {std::pair(1, 1), {4, 1}, {4, 2}, {4, 4}}) {
      SCOPED_TRACE(testing::Message() << tokens << " tokens, " << chosen << " chosen, " << rows);
      experts.expect_our_product(times_experts(tokens, chosen, rows, rows == 2 ? 32 : 0),
                                 1 + (tokens + rows) % 3);
    }
  }
  Bytes read(experts.rows.size());
  ggml_backend_tensor_get(experts.ours, read.data(), 0, read.size());
  EXPECT_EQ(read, experts.rows);
}

TEST_P(Weight, MayArriveInPiecesBeChangedInPartAndBeReadBack) {
  twins.set(1001);
  twins.set(0, 1001);
  twins.expect_our_product(times_rows(3));
  const std::size_t row = twins.ours->nb[1];
  for (ggml_tensor* const tensor : {twins.ours, twins.plain}) {
    ggml_backend_tensor_memset(tensor, 0, row, row);
  }
  std::fill_n(&twins.rows[row], row, std::byte{0});
  twins.expect_our_product(times_rows(3));
  Bytes read(twins.rows.size());
  ggml_backend_tensor_get(twins.ours, read.data(), 0, read.size());
  EXPECT_EQ(read, twins.rows);
}

TEST_P(Weight, GoesBackToGgmlOnceAViewOfItIsUsed) {
  twins.set();
  twins.expect_our_product(times_rows(3));
  twins.expect_ggmls_result([](ggml_context* context, ggml_tensor* w) {
    ggml_tensor* const whole = times_rows(3)(context, w);
    return ggml_concat(
        context, whole,
        times_rows(3)(context, ggml_view_2d(context, w, w->ne[0], 9, w->nb[1], w->nb[1])), 0);
  });
  twins.set();
  twins.expect_ggmls_result(times_rows(1));
}

// The file is emptied behind the mapping's back, so only the packed copy has the rows.
TEST_P(Weight, ServesTheRowsOfItsMappedSourceUntilItChanges) {
  const std::size_t size = twins.rows.size();
  const int file = memfd_create("model", 0);
  ASSERT_EQ(write(file, twins.rows.data(), size), size);
  void* const mapped = mmap(nullptr, size, PROT_READ, MAP_SHARED, file, 0);
  ggml_set_name(twins.ours, "table");
  twins.set();
  ggml_backend_tensor_set(twins.ours, mapped, 0, size);
  ASSERT_EQ(pwrite(file, Bytes(size).data(), size, 0), size);

  const ggml_context_ptr context = new_context();
  const ggml_backend_buffer_ptr buffer(ggml_backend_cpu_buffer_from_ptr(mapped, size));
  ggml_tensor* const table = ggml_dup_tensor(context.get(), twins.plain);
  ggml_backend_tensor_alloc(buffer.get(), table, mapped);
  const Build look_up = [](ggml_context* graph, ggml_tensor* w) {
    ggml_tensor* const keys = ggml_new_tensor_1d(graph, GGML_TYPE_F32, w->ne[1]);
    return ggml_get_rows(graph, w, ggml_argsort(graph, keys, GGML_SORT_ORDER_ASC));
  };
  const Floats expected = result_of(look_up, twins.plain, 1);
  ggml_set_name(table, "another model's, mapped where the source was");
  EXPECT_EQ(result_of(look_up, table, 3), Floats(expected.size()));
  ggml_set_name(table, "table");
  EXPECT_EQ(result_of(look_up, table, 3), expected);
  twins.set(0, 1);
  EXPECT_EQ(result_of(look_up, table, 3), Floats(expected.size()));
  munmap(mapped, size);
  close(file);
}

TEST_P(Weight, IsLeftToGgmlIfAScaleIsNotFinite) {
  std::fill_n(twins.rows.begin(), ggml_type_size(GetParam()), std::byte{0xff});
  twins.set();
  if (GetParam() == GGML_TYPE_MXFP4) {  // every exponent is finite
    EXPECT_TRUE(twins.is_packed());
  } else if (ggml_is_quantized(GetParam())) {
    twins.expect_ggmls_result(times_rows(3));
  } else {
    const Floats y = result_of(times_rows(1), twins.ours, 2);
    EXPECT_EQ(std::ranges::count_if(y, [](float value) { return std::isnan(value); }), 1);
  }
}

INSTANTIATE_TEST_SUITE_P(EachFormat, Weight,
                         testing::Values(GGML_TYPE_F32, GGML_TYPE_F16, GGML_TYPE_BF16,
                                         GGML_TYPE_Q4_0, GGML_TYPE_Q4_1, GGML_TYPE_Q5_0,
                                         GGML_TYPE_Q8_0, GGML_TYPE_Q4_K, GGML_TYPE_Q6_K,
                                         GGML_TYPE_Q5_1, GGML_TYPE_Q5_K, GGML_TYPE_Q2_K,
                                         GGML_TYPE_Q3_K, GGML_TYPE_IQ4_NL, GGML_TYPE_IQ4_XS,
                                         GGML_TYPE_MXFP4));

TEST(OtherUses, AreGgmls) {
  const Build hinted = [](ggml_context* context, ggml_tensor* w) {
    ggml_tensor* const y = times_rows(3)(context, w);
    ggml_mul_mat_set_hint(y, GGML_HINT_SRC0_IS_HADAMARD);
    return y;
  };
  const Build backward = [](ggml_context* context, ggml_tensor* w) {
    return ggml_out_prod(context, w, ggml_new_tensor_2d(context, GGML_TYPE_F32, 3, w->ne[1]));
  };
  const Build as_activations = [](ggml_context* context, ggml_tensor* w) {
    return ggml_mul_mat(context, w, w);
  };
  for (const auto& [type, build] :
       {std::pair(GGML_TYPE_F32, hinted), std::pair(GGML_TYPE_F32, as_activations),
        std::pair(GGML_TYPE_Q8_0, backward),
        std::pair(GGML_TYPE_F16, times_rows(3, GGML_TYPE_F16))}) {
    Twins twins(type, 64, 64);
    twins.set();
    twins.expect_ggmls_result(build);
  }
}

TEST(Experts, AreGgmlsAsAViewOrABatchOrBeyondTheMemory) {
  const Build strided = [](ggml_context* context, ggml_tensor* w) {
    return times_experts(5, 2, 1)(
        context, ggml_view_3d(context, w, w->ne[0], w->ne[1], 4, w->nb[1], 2 * w->nb[2], 0));
  };
  const Build batched = [](ggml_context* context, ggml_tensor* w) {
    return ggml_mul_mat(context, w, ggml_new_tensor_3d(context, GGML_TYPE_F32, w->ne[0], 3, 8));
  };
  for (const Build& build : {strided, batched}) {
    Twins twins(GGML_TYPE_Q4_0, 64, 64, 8);
    twins.set();
    twins.expect_ggmls_result(build);
  }
  EXPECT_FALSE(is_taken(GGML_TYPE_Q4_0, batched, 8));
  EXPECT_FALSE(is_taken(GGML_TYPE_Q4_0, times_experts(512, 2, 2), 1 << 30));
}

TEST(SpacemitsCode, KeepsTheWeightsThatItAcceptsExceptOnAK1) {
  struct Vendor : ggml::cpu::extra_buffer_type {
    bool supports_op(ggml_backend_dev_t /*device*/, const ggml_tensor* node) override {
      return node->src[0]->type == GGML_TYPE_Q4_0;
    }
    ggml::cpu::tensor_traits* get_tensor_traits(const ggml_tensor* /*node*/) override {
      return nullptr;
    }
  } vendor;
  ggml_backend_buffer_type type{{}, nullptr, &vendor};
  type.iface.get_name = [](ggml_backend_buffer_type_t) { return "CPU_RISCV64_SPACEMIT"; };
  Dl_info file{};
  dladdr(cpu_function<void*>("ggml_threadpool_new"), &file);
  auto& types = reinterpret_cast<decltype(&ggml_backend_cpu_get_extra_buffer_types)>(
      dlsym(dlopen(file.dli_fname, RTLD_LAZY | RTLD_NOLOAD),
            "_Z39ggml_backend_cpu_get_extra_buffer_typesv"))();

  unsetenv("RVVGEMM_TAKE");
  const bool usually = is_taken(GGML_TYPE_Q8_0, times_rows(512));  // not where ggml has AVX-512
  const char* const chip = std::getenv("FAKE_CHIP");
  const bool on_k1 = chip != nullptr && std::string_view(chip) == "k1";
  types.push_back(&type);
  EXPECT_EQ(is_taken(GGML_TYPE_Q4_0, times_rows(512)), usually && on_k1);
  EXPECT_EQ(is_taken(GGML_TYPE_Q8_0, times_rows(512)), usually);
  setenv("RVVGEMM_TAKE", "all", 1);
  EXPECT_TRUE(is_taken(GGML_TYPE_Q4_0, times_rows(512)));
  types.pop_back();
}

}  // namespace

extern "C" int ggml_backend_score() {
  GGML_ASSERT(ggml_backend_load(std::getenv("BACK_END")) != nullptr);
  testing::InitGoogleTest();
  const int status = RUN_ALL_TESTS();
  static_cast<void>(std::fflush(stdout));
  std::_Exit(status);
}
