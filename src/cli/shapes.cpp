#include "cli/workload_options.h"
#include "formats/format.h"
#include "input/error.h"
#include "input/record.h"
#include "output/console.h"
#include "report/text_table.h"

namespace rvvtune {
namespace {

Json other_bytes_json(const Model& model) {
  Json kinds = Json::object();
  if (model.has_weights) {
    kinds["embedding"] = static_cast<std::int64_t>(model.embedding_bytes);
  }
  for (const auto& [kind, bytes] : model.other_bytes) {
    kinds[kind] = static_cast<std::int64_t>(bytes);
  }
  return kinds;
}

Json kv_caches_json(const Model& model) {
  return mapped(model.kv_caches, [](const auto& cache) {
    const auto& [window, elements] = cache;
    return Json{{"window", window != 0 ? Json(window) : Json()}, {"elements_per_token", elements}};
  });
}

}  // namespace

int list_models(bool as_json) {
  Json list = Json::array();
  TextTable table({"preset", "also", "shapes of"});
  for (const Preset& preset : presets()) {
    list.push_back(
        {{"name", preset.name}, {"alias", json_of(preset.alias)}, {"source", preset.source}});
    table.add({preset.name, preset.alias, preset.source});
  }
  print_result(as_json ? readable_json({{"models", list}}) : table.text());
  return kExitFine;
}

int shapes_command(Command& command) {
  Given name;
  FormatOptions wanted;
  bool as_json = false;
  bool lists = false;
  add_model_option(command, name, "");
  wanted.add_to(command);
  command.add_flag("--json", &as_json, "Print JSON in place of the table");
  command.add_flag("--list-models", &lists, "Print the presets, and do nothing else");
  command.parse();

  if (lists) {
    return list_models(as_json);
  }
  if (!name) {
    throw InputError(
        "shapes needs --model: a preset from --list-models, a checkpoint, a config.json or their "
        "folder");
  }
  const Model loaded = load_model_with_notes(*name, wanted);
  const std::vector<Format> formats = wanted.formats(&loaded);
  if (formats.size() != 1) {
    throw InputError(
        "shapes takes one --{0}; run it with --{0} {1}, and again for each of the others, or set "
        "them side by side with rvvgemm-tune model --{0} {2}",
        wanted.dtype ? "dtype" : "recipe", formats.front().name(),
        wanted.dtype.value_or(wanted.recipe.value_or("")));
  }
  const Format& format = formats.front();
  const Model& model = format.applied_to(loaded);
  Json layers = Json::array();
  TextTable table({"layer", ">N", ">K", "dtype", "bias", ">calls a token", ">bytes", "tied"});
  double bytes_a_token = 0;
  for (const Layer& layer : model.layers) {
    const Problem problem = problem_of(layer, format, 1, true);
    const std::string own_dtype = dtype_name(problem.dtype);
    const double bytes = problem.matrix_bytes();
    bytes_a_token += bytes * static_cast<double>(layer.calls_per_token);
    layers.push_back({{"layer", layer.name},
                      {"n", layer.n},
                      {"k", layer.k},
                      {"bias", layer.bias},
                      {"calls_per_token", layer.calls_per_token},
                      {"tied", layer.tied},
                      {"bytes", static_cast<std::int64_t>(bytes)},
                      {"dtype", own_dtype}});
    table.add({layer.name, std::to_string(layer.n), std::to_string(layer.k),
               own_dtype + group_text(problem.group_size), layer.bias ? "yes" : "no",
               std::to_string(layer.calls_per_token), bytes_text(bytes),
               layer.tied ? "yes" : "no"});
  }
  Json left_out = Json::array();
  std::optional<std::int64_t> parameters = model.linear_parameters();
  for (const LeftOut& type : model.left_out) {
    parameters = parameters && type.parameters ? std::optional(*parameters + *type.parameters)
                                               : std::nullopt;
    left_out.push_back({{"type", type.type},
                        {"bytes", static_cast<std::int64_t>(type.bytes)},
                        {"share", type.share},
                        {"layers", type.roles}});
  }
  const std::string dtype = dtype_name(format.dtype);
  const Json json = {{"model", model.name},
                     {"dtype", dtype},
                     {"recipe", json_of(format.recipe)},
                     {"group_size", format.group_size},
                     {"act_order", format.act_order},
                     {"engine", model.engine.name},
                     {"activations", rvvgemm::type_info(format.x_type).name},
                     {"guessed", model.guessed},
                     {"linear_parameters", json_of(parameters)},
                     {"notes", model.notes},
                     {"left_out", left_out},
                     {"other_bytes", other_bytes_json(model)},
                     {"kv_caches", kv_caches_json(model)},
                     {"layers", layers}};
  const bool mixed = format.recipe.empty() && std::ranges::any_of(layers, [&](const Json& layer) {
                       return layer["dtype"] != dtype;
                     });
  print_result(
      as_json ? readable_json(json)
              : fmt::format(
                    "{}{}\n{} {}in {}{}{} reads {} of weights a token, as {} runs it{}.{}\n",
                    model.guessed ? "These layers are guessed, and may be wrong. The "
                                    "checkpoint's own files would settle them.\n\n"
                                  : "",
                    table.text(), printable(model.name), mixed ? "mostly " : "", format.name(),
                    group_text(format.group_size), format.act_order ? " act-order" : "",
                    bytes_text(bytes_a_token), model.engine.name,
                    model.left_out.empty() ? "" : ", besides the layers that are left out",
                    parameters ? fmt::format(" Its linear layers have {} parameters.", *parameters)
                               : ""));
  return kExitFine;
}

}  // namespace rvvtune
