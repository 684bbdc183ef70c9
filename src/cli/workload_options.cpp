#include "cli/workload_options.h"

#include "cli/cores_option.h"
#include "input/embedded.h"
#include "models/recipes.h"
#include "output/console.h"

namespace rvvtune {
namespace {

bool is_recipe(const std::string& name) { return contains(recipe_names(), name); }

// Such as "8of128".
Routing parse_experts(const std::string& text) {
  const std::size_t of = text.find("of");
  if (of == std::string::npos) {
    throw InputError("--experts: \"{}\" is not the chosen ones of all, such as 8of128", text);
  }
  const std::int64_t all = parse_integer("--experts", text.substr(of + 2), 1, kMostExperts);
  return {static_cast<std::int32_t>(all),
          static_cast<std::int32_t>(parse_integer("--experts", text.substr(0, of), 1, all))};
}

}  // namespace

void FormatOptions::add_to(Command& command) {
  command.add("--dtype", &dtype, "LIST",
              fmt::format("{} (default: the checkpoint's, or bf16)", joined(dtype_names(), ", ")));
  command.add("--recipe", &recipe, "LIST",
              fmt::format("Give each layer the type that llama-quantize would: {}",
                          joined(recipe_names(), ", ")));
  command.add("--activations", &activations, "TYPE",
              "Of X and Y: fp32, bf16, fp16; uint8 is W8A8's already quantised X (default: a "
              "float weight's own, fp32 for GGUF's formats, else bf16)");
  command.add("--group-size", &group_size, "N",
              "W4A8: 32, 64, 128 or 256, or -1 for one group a channel (default: 128)");
  command.add_flag("--act-order", &act_order, "W4A8: permute the input, as GPTQ's act-order does");
  command.add("--head-dtype", &head_dtype, "DTYPE", "Of lm_head alone (default: as for --dtype)");
  command.add("--engine", &engine, "NAME",
              "sglang, llama.cpp or torch, which sets the fusion, the activations and the batches "
              "(default: llama.cpp for GGUF or a recipe, else sglang)");
}

std::vector<std::string> FormatOptions::names() const {
  const std::vector<std::string> recipes = recipe_names();
  std::vector<std::string> found;
  for (const std::string& name : dtype ? split_list("--dtype", *dtype) : decltype(found)()) {
    // Only a name of several words is a recipe here: F16 is more likely a slip for fp16.
    const auto meant = std::ranges::find(recipes, lower_case(name), lower_case);
    const bool only_recipe = meant != recipes.end() && meant->find('_') != std::string::npos &&
                             !contains(dtype_names(), lower_case(name));
    add_once(found, only_recipe ? *meant : dtype_name(parse_dtype("dtype", name)));
  }
  for (const std::string& name : recipe ? split_list("--recipe", *recipe) : decltype(found)()) {
    add_once(found, recipes[choose("recipe", name, mapped(recipes, lower_case))]);
  }
  return found;
}

bool FormatOptions::has_recipe() const { return std::ranges::any_of(names(), is_recipe); }

std::optional<Engine> FormatOptions::chosen_engine() const {
  if (!engine) {
    return has_recipe() ? std::optional(kLlamaCpp) : std::nullopt;
  }
  const auto known = mapped(kEngines, [](const Engine& one) { return std::string(one.name); });
  return kEngines.at(choose("engine", *engine, known));
}

std::vector<Format> FormatOptions::formats(const Model* model) const {
  const std::optional<Storage> checkpoint = model != nullptr ? model->storage : std::nullopt;
  const Engine runs_on =
      model != nullptr ? model->engine : chosen_engine().value_or(kEngines.front());
  std::vector<std::string> wanted = names();
  if (wanted.empty()) {
    wanted.push_back(dtype_name(checkpoint.value_or(Storage()).dtype));
  }
  bool any_grouped = false;
  const auto storage_of = [&](rvvgemm_dtype one) {
    const rvvgemm::WeightFormat& described = rvvgemm::format_of(one);
    Storage storage = checkpoint && checkpoint->dtype == one
                          ? *checkpoint
                          : Storage{one, described.usual_group_size()};
    storage.act_order |= act_order && described.takes_permutation;
    if (group_size && !described.group_sizes.empty()) {
      const auto sizes =
          mapped(described.group_sizes, [](int size) { return std::to_string(size); });
      storage.group_size = described.group_sizes[choose("group size", *group_size, sizes)];
    }
    any_grouped |= storage.group_size != 0;
    return storage;
  };
  std::vector<Format> formats;
  for (const std::string& name : wanted) {
    if (is_recipe(name) && model == nullptr) {
      throw InputError("{} gives each layer of a model its own type, so it needs --model", name);
    }
    const auto by_recipe =
        is_recipe(name) ? std::make_shared<Model>(with_recipe(*model, name)) : nullptr;
    const rvvgemm_dtype one = by_recipe ? by_recipe->storage->dtype : parse_dtype("dtype", name);
    const Storage storage = storage_of(one);
    formats.push_back(
        {one,
         activations ? parse_activations("activations", *activations)
                     : usual_activations.value_or(
                           runs_on.x_type.value_or(rvvgemm::format_of(one).usual_x_type)),
         storage.group_size, storage.act_order, !dtype || by_recipe,
         head_dtype ? std::optional(storage_of(parse_dtype("head dtype", *head_dtype)))
                    : std::nullopt,
         by_recipe ? name : "", by_recipe});
  }
  if ((group_size || act_order) && !any_grouped) {
    throw InputError(
        "--group-size and --act-order are for --dtype {}",
        joined(dtype_names([](const auto& one) { return !one.group_sizes.empty(); }), ", "));
  }
  return formats;
}

void WorkloadOptions::add_to(Command& command) {
  add_model_option(command, model, "qwen");
  command.add("--shape", &shape, "LIST",
              "Layers such as qkv, o, gate_up, down, lm_head; gemv; all (default: all, or qkv "
              "without --model)");
  command.add("--phase", &phase, "PHASE", "prefill (M=64), decode (M=1) or both (default)");
  command.add("--m", &m, "LIST", "Rows of X, or tokens for experts, in place of the phases' own");
  command.add("--n", &n, "N", "Output channels, with --k and in place of --model");
  command.add("--k", &k, "N", "Input channels");
  command.add_flag("--bias", &bias, "With --n and --k: add a bias");
  command.add("--experts", &experts, "CHOSENofALL",
              "With --n and --k: a mixture of such weights, such as 8of128 for each token");
  format.add_to(command);
}

Chosen WorkloadOptions::choose_jobs() const {
  Selection selection;
  const std::size_t phases = choose("phase", phase.value_or("both"), {"prefill", "decode", "both"});
  selection.prefill = phases != 1;
  selection.decode = phases != 0;
  selection.cold = choose("cache mode", cache.value_or("cold"), {"cold", "warm"}) == 0;
  selection.tokens = tokens ? parse_tokens(*tokens) : Tokens{};
  if (m) {
    selection.rows = parse_integers("--m", *m, 1, rvvgemm::kMaxSize);
  }
  if (n || k) {
    if (!n || !k || model || shape) {
      throw InputError("give either --model with --shape, or --m, --n and --k");
    }
    Layer layer{"custom",
                parse_integer("--n", *n, 1, rvvgemm::kMaxSize),
                parse_integer("--k", *k, 1, rvvgemm::kMaxSize),
                bias,
                1,
                false};
    layer.routing = experts ? parse_experts(*experts) : Routing();
    selection.formats = format.formats();
    selection.engine = format.chosen_engine().value_or(selection.engine);
    return {"", select_jobs({layer}, selection)};
  }
  if (bias || experts) {
    throw InputError("{} goes with --n and --k; a model says itself which layers have {}",
                     bias ? "--bias" : "--experts", bias ? "one" : "them");
  }
  const auto loaded =
      std::make_shared<Model>(load_model_with_notes(model.value_or("qwen"), format));
  selection.shapes = split_list("--shape", shape.value_or(model ? "all" : "qkv"));
  selection.formats = format.formats(loaded.get());
  selection.engine = loaded->engine;
  selection.merges_twins = merges_twins || !loaded->has_weights;
  return {loaded->name, select_jobs(loaded->layers, selection), loaded};
}

Chosen WorkloadOptions::choose_jobs(const ConfigChoice& choice) const {
  if (!choice.is_report() || any()) {
    return choose_jobs();
  }
  return choice.jobs_of_report(
      cache ? std::optional(choose("cache mode", *cache, {"cold", "warm"}) == 0) : std::nullopt);
}

Model load_model_with_notes(const std::string& name_or_path, const FormatOptions& format) {
  Model model = load_model(name_or_path, format.chosen_engine());
  print_notes("note: ", model.notes);
  const bool quantized = model.storage && rvvgemm::format_of(model.storage->dtype).quantizes_x;
  for (const Layer& layer : model.layers) {
    if (quantized && layer.own_storage &&
        !rvvgemm::format_of(layer.own_storage->dtype).quantizes_x &&
        !(layer.is_head() && format.head_dtype) && !format.has_recipe()) {
      print_note(fmt::format("note: the checkpoint leaves {} unquantised, {}", layer.name,
                             format.dtype ? "but --dtype applies to it too"
                                          : "so it stays " + dtype_name(layer.own_storage->dtype)));
    }
  }
  return model;
}

void add_model_option(Command& command, Given& model, const std::string& unless_given) {
  command.add("--model", &model, "NAME|PATH",
              "A preset, a .gguf, a .safetensors, a config.json, or their folder" +
                  (unless_given.empty() ? "" : " (default: " + unless_given + ")"));
}

void add_tune_files(Command& command, Given& output, Given& header) {
  command.add("--output", &output, "FILE",
              "The report, or - for stdout (default: a new file in results/local)");
  command.add("--header", &header, "FILE",
              "The tuning header (default: beside the report); the tuning file goes beside it");
}

void add_reference(Command& command, Given& reference) {
  command.add("--reference", &reference, "PATH",
              "The float checkpoint that --model was quantised from, to find what that lost");
}

std::optional<Model> load_reference(const Given& reference, const Model* model) {
  if (!reference) {
    return std::nullopt;
  }
  Model floats = load_model(*reference);
  if (model == nullptr || !model->has_weights || !floats.has_weights) {
    throw InputError(
        "--reference compares weights, so it and --model must both be GGUF or safetensors files");
  }
  return floats;
}

void add_machine(Command& command, Given& board) {
  command.add(
      "--simulate", &board, "BOARD",
      fmt::format("Model a board in place of timing this machine: {}, or a file from calibrate",
                  joined(embedded_names("boards"), ", ")));
  add_cores(command, &board);
}

std::optional<int> parse_threads(const Given& threads) {
  if (!threads) {
    return std::nullopt;
  }
  const auto counts = parse_integers("--threads", *threads, 1, rvvgemm::kMaxThreads);
  if (counts.size() > 1) {
    throw InputError(
        "--threads: this command takes one count, such as {}; tune --threads {} tries them all",
        counts.back(), *threads);
  }
  return static_cast<int>(counts.front());
}

Tokens parse_tokens(const std::string& text) {
  constexpr std::int64_t kMostTokens = 1 << 24;
  const std::vector<std::string> parts = split_list("--tokens", text);
  if (parts.size() != 2) {
    throw InputError("--tokens: \"{}\" is not PROMPT,GENERATED, such as 512,128", text);
  }
  const Tokens tokens{parse_integer("--tokens", parts[0], 0, kMostTokens),
                      parse_integer("--tokens", parts[1], 0, kMostTokens)};
  if (tokens.prompt + tokens.generated == 0) {
    throw InputError("--tokens: a request has at least one token");
  }
  return tokens;
}

}  // namespace rvvtune
