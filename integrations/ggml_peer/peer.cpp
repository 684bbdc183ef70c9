// Times ggml's own products for rvvgemm-tune, inside one of llama.cpp's programs, so that they are
// the very kernels that the engine runs. ggml loads it as a back end, and it never returns.
//
// It first writes the line "ggml-peer", and a line each for ggml's version and commit, whether the
// CPU back end is linked in, and the files of three libraries. Then it answers these requests, each
// with one line:
//
//   open DTYPE M N K EXPERTS CHOSEN OWN_ROWS ROTATION W_ROWS X_ROWS THREADS CPU...
//                  the name of the fastest buffer type
//   time INDEX     nanoseconds a product
//   close          an empty line
//
// `open` is followed by the bytes of some rows of W and of X, which are repeated to fill each
// matrix, and by the int32 ids of each token's experts, if it has any. Its answer is followed by
// the product of those rows. INDEX counts the problems since `close`.
#include <dlfcn.h>
#include <ggml-cpu.h>
#include <sys/prctl.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <csignal>
#include <iostream>
#include <map>
#include <sstream>
#include <utility>
#include <vector>

#include "ggml_peer/products.h"

namespace {

using namespace peer;

using Bytes = std::vector<char>;
using Cpus = std::vector<std::size_t>;  // one for each thread

template <class Function>
Function cpu_function(const char* name) {
  return reinterpret_cast<Function>(
      ggml_backend_reg_get_proc_address(ggml_backend_reg_by_name("CPU"), name));
}

ggml_backend_dev_t cpu_device() { return ggml_backend_dev_by_type(GGML_BACKEND_DEVICE_TYPE_CPU); }

// Each `matrix_bytes` start again with the first row.
void fill(ggml_tensor* tensor, const Bytes& rows, std::size_t matrix_bytes) {
  Bytes all(ggml_nbytes(tensor));
  for (std::size_t done = 0; done < all.size();) {
    const std::size_t count = std::min(rows.size(), matrix_bytes - done % matrix_bytes);
    std::copy_n(rows.begin(), count, &all[done]);
    done += count;
  }
  ggml_backend_tensor_set(tensor, all.data(), 0, all.size());
}

// One pool at a time, since an idle one spins for a while.
ggml_backend_t backend_on(const Cpus& cpus) {
  static ggml_backend* const backend = ggml_backend_dev_init(cpu_device(), nullptr);
  static ggml_threadpool* pool = nullptr;
  static Cpus pinned_to;
  if (pinned_to != cpus) {
    ggml_threadpool_params wanted = ggml_threadpool_params_default(static_cast<int>(cpus.size()));
    wanted.strict_cpu = true;
    for (const std::size_t cpu : cpus) {
      wanted.cpumask[cpu % GGML_MAX_N_THREADS] = true;
    }
    ggml_threadpool* const made =
        cpu_function<decltype(&ggml_threadpool_new)>("ggml_threadpool_new")(&wanted);
    cpu_function<decltype(&ggml_backend_cpu_set_threadpool)>("ggml_backend_cpu_set_threadpool")(
        backend, made);
    cpu_function<ggml_backend_set_n_threads_t>("ggml_backend_set_n_threads")(backend,
                                                                             wanted.n_threads);
    cpu_function<decltype(&ggml_threadpool_free)>("ggml_threadpool_free")(pool);
    pool = made;
    pinned_to = cpus;
  }
  return backend;
}

struct Shape {
  Operation operation;
  std::size_t rotation;  // bytes of weights to go through before one comes again

  auto operator<=>(const Shape&) const = default;
};

// Copies of one weight in one type of buffer, which take turns so that each is cold.
class Copies {
 public:
  Copies(const Shape& shape, ggml_backend_buffer_type_t type, const Bytes& rows) {
    constexpr std::size_t kMostCopies = 8192;
    const Operation& operation = shape.operation;
    const std::size_t bytes = ggml_row_size(
        operation.type, operation.k * operation.n * std::max<std::int64_t>(1, operation.experts));
    tensors_.resize(std::min(shape.rotation / bytes + 1, kMostCopies));
    context_ = new_context(tensors_.size());
    for (ggml_tensor*& tensor : tensors_) {
      tensor = operation.new_weight(context_.get());
    }
    buffer_ = allocate(context_.get(), type);
    for (ggml_tensor* const tensor : tensors_) {
      fill(tensor, rows, tensor->nb[2]);
    }
  }

  ggml_tensor* next() { return tensors_[turn_++ % tensors_.size()]; }
  [[nodiscard]] const char* name() const { return ggml_backend_buffer_name(buffer_.get()); }

 private:
  ggml_context_ptr context_;
  ggml_backend_buffer_ptr buffer_;
  std::vector<ggml_tensor*> tensors_;
  std::size_t turn_ = 0;
};

std::vector<Copies> in_every_buffer(const Shape& shape, const Bytes& rows) {
  std::vector<Copies> all;
  for (auto* const type : buffer_types_for(cpu_device(), shape.operation)) {
    all.emplace_back(shape, type, rows);
  }
  return all;
}

// An engine starts one graph for a whole token, so short products share a graph here too.
class Product {
 public:
  Product(std::vector<Copies>& forms, const Operation& operation, std::int64_t m,
          const Bytes& x_rows, const Bytes& ids, Cpus cpus)
      : cpus_(std::move(cpus)), weights_(forms.data()) {
    constexpr std::int64_t kMacsAGraph = 8'000'000;
    constexpr std::int64_t kMostNodes = 32;
    context_ = new_context(4 * kMostNodes);
    ggml_tensor* const w = weights_->next();
    const std::int64_t macs =
        m * std::max<std::int64_t>(1, operation.chosen) * operation.n * operation.k;
    const std::int64_t nodes = std::clamp<std::int64_t>(kMacsAGraph / macs, 1, kMostNodes);
    const std::array products{operation.new_product(context_.get(), w, m),
                              operation.new_product(context_.get(), w, 1)};
    timed_ = graph_of(products[0], nodes);
    warm_up_ = nodes > 1 ? timed_ : graph_of(products[1], 1);
    buffer_ = allocate(context_.get(), ggml_backend_dev_buffer_type(cpu_device()));
    for (const ggml_tensor* const product : products) {
      fill(product->src[1], x_rows, ggml_nbytes(product->src[1]));
      if (!ids.empty()) {
        fill(product->src[2], ids, ggml_nbytes(product->src[2]));
      }
    }
    choose_fastest(forms);
  }

  [[nodiscard]] const char* name() const { return weights_->name(); }
  [[nodiscard]] const ggml_tensor& result() const { return *ggml_graph_node(timed_, 0); }

  // The process was stopped until now, so its threads get a run to wake up in.
  double time_ns() {
    run(warm_up_);
    return run(timed_) / ggml_graph_n_nodes(timed_);
  }

 private:
  // The further nodes have the sources of the first.
  ggml_cgraph* graph_of(ggml_tensor* first, std::int64_t nodes) {
    ggml_cgraph* const graph = ggml_new_graph(context_.get());
    ggml_build_forward_expand(graph, first);
    for (ggml_tensor** const from = first->src; ggml_graph_n_nodes(graph) < nodes;) {
      ggml_build_forward_expand(
          graph, from[2] == nullptr ? ggml_mul_mat(context_.get(), from[0], from[1])
                                    : ggml_mul_mat_id(context_.get(), from[0], from[1], from[2]));
    }
    return graph;
  }

  double run(ggml_cgraph* graph) {
    for (int node = 0; node < ggml_graph_n_nodes(graph); ++node) {
      ggml_graph_node(graph, node)->src[0] = weights_->next();
    }
    ggml_backend* const backend = backend_on(cpus_);
    const auto start = std::chrono::steady_clock::now();
    GGML_ASSERT(ggml_backend_graph_compute(backend, graph) == GGML_STATUS_SUCCESS);
    return std::chrono::duration<double, std::nano>(std::chrono::steady_clock::now() - start)
        .count();
  }

  void choose_fastest(std::vector<Copies>& forms) {
    constexpr int kMostRounds = 9;
    constexpr double kEnoughNs = 3e8;
    std::map<double, Copies*> by_time;
    double spent_ns = 0;
    for (int round = 0; forms.size() > 1 && round < kMostRounds && spent_ns < kEnoughNs; ++round) {
      for (Copies& form : forms) {
        weights_ = &form;
        spent_ns += by_time.emplace(time_ns(), &form).first->first;
      }
    }
    weights_ = by_time.empty() ? weights_ : by_time.begin()->second;
    run(timed_);
  }

  Cpus cpus_;
  Copies* weights_;
  ggml_context_ptr context_;
  ggml_backend_buffer_ptr buffer_;
  ggml_cgraph* timed_;
  ggml_cgraph* warm_up_;
};

Bytes read_rows(ggml_type type, std::int64_t k, std::int64_t rows) {
  Bytes bytes(ggml_row_size(type, k * rows));
  std::cin.read(bytes.data(), std::ssize(bytes));
  return bytes;
}

class Server {
 public:
  void answer(const std::string& line) {
    std::istringstream words(line);
    std::string verb;
    words >> verb;
    if (verb == "open") {
      open(words);
    } else if (std::size_t index = 0; verb == "time" && words >> index) {
      std::cout << std::to_string(products_.at(index).time_ns()) << '\n';
    } else {
      products_.clear();
      weights_.clear();
      std::cout << '\n';
    }
  }

 private:
  void open(std::istream& words) {
    std::string dtype;
    Shape shape{};
    std::int64_t m = 0;
    std::int64_t w_rows = 0;
    std::int64_t x_rows = 0;
    std::size_t threads = 0;
    Operation& operation = shape.operation;
    words >> dtype >> m >> operation.n >> operation.k >> operation.experts >> operation.chosen >>
        operation.own_rows >> shape.rotation >> w_rows >> x_rows >> threads;
    Cpus cpus(threads);
    for (std::size_t& cpu : cpus) {
      words >> cpu;
    }
    operation.type = type_called(dtype);
    const Bytes w = read_rows(operation.type, operation.k, w_rows);
    const Bytes x = read_rows(GGML_TYPE_F32, operation.k, x_rows);
    const Bytes ids = read_rows(GGML_TYPE_I32, operation.chosen, m);
    if (!weights_.contains(shape)) {
      weights_.emplace(shape, in_every_buffer(shape, w));
    }
    const Product& product = products_.emplace_back(weights_.at(shape), operation, m, x, ids, cpus);
    std::cout << product.name() << '\n';
    const std::size_t stride = product.result().nb[ids.empty() || operation.own_rows ? 1 : 2];
    for (std::size_t row = 0; std::cmp_less(row, x_rows); ++row) {
      std::cout.write(static_cast<const char*>(product.result().data) + row * stride,
                      static_cast<std::streamsize>(ggml_row_size(GGML_TYPE_F32, w_rows)));
    }
  }

  std::map<Shape, std::vector<Copies>> weights_;
  std::vector<Product> products_;
};

const char* file_of(const void* function) {
  Dl_info file{};
  return dladdr(function, &file) != 0 ? file.dli_fname : "";
}

}  // namespace

extern "C" int ggml_backend_score() {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  GGML_ASSERT(ggml_backend_reg_by_name("CPU") != nullptr);
  std::cout << "\nggml-peer\n"
            << ggml_version() << '\n'
            << ggml_commit() << '\n'
            << (dlsym(RTLD_DEFAULT, "ggml_backend_cpu_reg") != nullptr) << '\n'
            << file_of(ggml_version()) << '\n'
            << file_of(cpu_function<void*>("ggml_threadpool_new")) << '\n'
            << file_of(dlsym(RTLD_DEFAULT, "llama_backend_init")) << '\n';
  Server server;
  for (std::string line; std::cout.flush() && std::getline(std::cin, line);) {
    server.answer(line);
  }
  std::_Exit(0);
}
