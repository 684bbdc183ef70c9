#include "models/inventory.h"

#include <algorithm>

#include "checkpoint/checkpoint.h"
#include "input/error.h"
#include "models/tensor_names.h"

namespace rvvtune {
namespace {

constexpr const char* kNoProducts = "no_products";
constexpr const char* kNeverRun = "never_run";

struct Module {
  std::string path;
  ModuleName name;
  StoredMatrix matrix;
};

class Sorter {
 public:
  Sorter(const Checkpoint& checkpoint, const std::optional<Scheme>& scheme, Terms& terms)
      : file_(checkpoint.files.front()), terms_(terms) {
    std::map<std::string, std::map<std::string, Tensor>> by_module;
    for (const Tensor& tensor : checkpoint.tensors) {
      auto [module, part] = names_.module_and_part(tensor.name);
      if (!by_module[module].emplace(std::move(part), tensor).second) {
        throw InputError("{}: the checkpoint has the tensor {:?} twice", tensor.file, tensor.name);
      }
    }
    for (auto& [path, tensors] : by_module) {
      add({path, names_.parse(path), matrix_of(std::move(tensors), scheme)});
    }
  }

  Inventory sorted() {
    const std::string decoder = decoders_stack();
    require_no_encoder(decoder);
    std::int64_t stored_blocks = 1;
    for (const Module& module : modules_) {
      stored_blocks =
          std::max(stored_blocks, module.name.stack == decoder ? module.name.block + 1 : 0);
    }
    const std::int64_t blocks = terms_.count("BLOCKS");
    found_.blocks = terms_.blocks(blocks != 0 ? blocks : stored_blocks);
    spare_blocks_ = terms_.count("SPARE_BLOCKS");
    for (Module& module : modules_) {
      place(module, decoder);
    }
    std::ranges::stable_sort(found_.matrices, {}, [](const auto& one) { return one.linear.block; });
    return std::move(found_);
  }

 private:
  // Whether the tensor could be a matrix that its module's encoding does not explain.
  [[nodiscard]] bool is_stray(const Module& module, const std::string& part,
                              const Tensor& tensor) const {
    const bool of_layer = module.matrix.has_sizes();
    const bool main = contains(kMainParts, part);
    if (names_.is(kNoProducts, part) || (of_layer && (main || names_.is("of_quantisers", part)))) {
      return false;
    }
    // A quantiser may flatten a layer's matrix, which a vector beside any other module is not.
    if (!of_layer && module.name.known_role && !main) {
      return true;
    }
    const auto long_sides = std::ranges::count_if(tensor.shape, [](auto size) { return size > 1; });
    return long_sides > 1 || (main && tensor.shape.size() > 1 && long_sides != 0);
  }

  void add(Module module) {
    StoredMatrix& matrix = module.matrix;
    const auto& tensors = matrix.linear.tensors;
    const auto stray = std::ranges::find_if(
        tensors, [&](const auto& one) { return is_stray(module, one.first, one.second); });
    for (const char* kind : {"towers", kNeverRun}) {
      if (names_.is(kind, module.path) ||
          (!matrix.has_sizes() && stray != tensors.end() && names_.is(kind, stray->second.name))) {
        found_.other_bytes[kind] += matrix.bytes;
        return;
      }
    }
    const bool is_embedding = module.name.block == kNoBlock && names_.is("embeddings", module.path);
    if ((!matrix.has_sizes() && stray == tensors.end()) ||
        (!is_embedding && names_.is(kNoProducts, module.path))) {
      found_.other_bytes[kNoProducts] += matrix.bytes;
      return;
    }
    if (stray != tensors.end()) {
      matrix.forget_sizes();
      if (!module.name.known_role && !contains(kMainParts, stray->first)) {
        module.name.role += (module.name.role.empty() ? "" : "_") + stray->first;
      }
    }
    if (!is_embedding) {
      modules_.push_back(std::move(module));
      return;
    }
    if (found_.embedding) {  // the largest is that of the tokens
      found_.other_bytes[kNoProducts] += std::min(matrix.bytes, found_.embedding->bytes);
    }
    if (!found_.embedding || matrix.bytes > found_.embedding->bytes) {
      embedding_path_ = module.path;
      found_.embedding = std::move(matrix);
    }
  }

  // A file may hold several stacks of blocks. The decoder's is named most like the embedding, or
  // else has its width, or else is the largest.
  [[nodiscard]] std::string decoders_stack() const {
    std::map<std::string, std::tuple<std::ptrdiff_t, bool, double>> merits;
    for (const auto& [path, name, matrix] : modules_) {
      if (name.block != kNoBlock) {
        auto& [shared_words, has_width, bytes] = merits[name.stack];
        shared_words =
            std::count(path.begin(), std::ranges::mismatch(path, embedding_path_).in1, '.');
        has_width |= found_.embedding && matrix.linear.k == found_.embedding->linear.k;
        bytes += matrix.bytes;
      }
    }
    const auto best =
        std::ranges::max_element(merits, {}, [](const auto& one) { return one.second; });
    return best == merits.end() ? "" : best->first;
  }

  // Some decoders call their blocks an encoder, and they have a head over the tokens of their
  // embedding, or a config that says so.
  void require_no_encoder(const std::string& decoder) const {
    const auto any = [this](const auto& holds) { return std::ranges::any_of(modules_, holds); };
    const std::int64_t tokens = found_.embedding ? found_.embedding->linear.n : 0;
    const bool generates = terms_.holds("CAUSAL") || any([&](const Module& one) {
                             return found_.embedding && one.name.role == kHead &&
                                    (!one.matrix.has_sizes() || 2 * one.matrix.linear.n > tokens);
                           });
    if (!generates && terms_.holds("MAY_BE_ENCODER")) {
      throw InputError(
          "{}: it has no head, and its model_type is not known as a decoder's; give --m, --n and "
          "--k instead",
          file_);
    }
    const bool has_decoder =
        any([&](const Module& one) { return names_.is("decoders", one.name.stack); });
    for (const Module& module : modules_) {
      if (module.name.block != kNoBlock && names_.is("encoders", module.path) &&
          (has_decoder || (!generates && module.name.stack == decoder))) {
        throw InputError(
            "{}: {:?} is part of an encoder, and only decoders can be listed; give --m, --n and "
            "--k instead",
            file_, module.path);
      }
    }
  }

  void place(Module& module, const std::string& decoder) {
    const ModuleName& name = module.name;
    StoredMatrix& matrix = module.matrix;
    Linear& linear = matrix.linear;
    const bool in_decoder = name.block != kNoBlock && name.stack == decoder &&
                            name.block < std::ssize(found_.blocks) + spare_blocks_;
    if (in_decoder && (name.block >= std::ssize(found_.blocks) ||
                       (!found_.blocks[static_cast<std::size_t>(name.block)].own_kv &&
                        names_.is("of_the_cache", name.role)))) {
      found_.other_bytes[kNeverRun] += matrix.bytes;
      return;
    }
    linear.role = name.block == kNoBlock || in_decoder ? name.role : name.stack;
    linear.block = in_decoder ? name.block : kNoBlock;
    linear.expert = name.expert.value_or(0);
    const bool belongs =
        in_decoder ||
        (name.block == kNoBlock && (name.known_role || names_.is("outside_blocks", name.role)));
    const bool calls_are_known =
        linear.copies == 1 || name.role.starts_with("expert_") || names_.is("stacks", name.role);
    if (!belongs || !calls_are_known) {
      matrix.forget_sizes();
      matrix.type = "weights of unknown use";
    }
    found_.matrices.push_back(std::move(matrix));
  }

  std::string file_;
  Terms& terms_;
  TensorNames names_;
  std::vector<Module> modules_;  // that may be linear layers
  std::string embedding_path_;
  std::int64_t spare_blocks_ = 0;  // that may follow the last, and do not run
  Inventory found_;
};

}  // namespace

Inventory inventory_of(const Checkpoint& checkpoint, const std::optional<Scheme>& scheme,
                       Terms& terms) {
  return Sorter(checkpoint, scheme, terms).sorted();
}

}  // namespace rvvtune
