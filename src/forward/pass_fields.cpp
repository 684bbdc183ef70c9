// The JSON of a pass, which docs/report.schema.json describes.
#include "forward/pass.h"
#include "input/record.h"

namespace rvvtune {

template <class Io>
static void fields(Io& io, Operator& op) {
  io("layer", op.layer.name);
  io("m", op.problem.m);
  io("n", op.problem.n);
  io("k", op.problem.k);
  io.word("dtype", op.problem.dtype, dtype_names());
  if constexpr (Io::kReads) {
    const auto routing = io.field.find("routing");
    op.problem.routing = routing ? read_routing(*routing) : Routing();
    check_routing(op.problem);
  } else if (!op.problem.routing.is_dense()) {
    io.json["routing"] = routing_json(op.problem);
  }
  io("calls", op.calls);
  io("ns", op.ns);
  range_field(io, op.range_ns);
  io("predicted_ns", op.benchmark_ns);
  io("kernel", op.kernel);
  io("config", op.config);
  if (op.config.block_n == 0) {  // a peer's
    io.derived("config",
               [&] { return std::map<std::string, int>{{"threads", op.config.threads}}; });
  }
  io("fallback", op.fallback);
  io("side_cache", op.layer.tied);
  io("roof", op.roof);
}

template <class Io>
static void fields(Io& io, Rest& rest) {
  io.required("ns", rest.ns);
  range_field(io, rest.range_ns);
}

// As `key`, and as `key`_range if it has one.
static void put_ranged(Json& json, const std::string& key, const std::optional<Ranged>& found) {
  json[key] = found ? Json(found->value) : Json();
  if (found && !found->range.empty()) {
    json[key + "_range"] = found->range;
  }
}

template <class Io>
static void fields(Io& io, Phase& phase) {
  io("tokens", phase.tokens);
  io("ns", phase.ns);
  range_field(io, phase.range_ns);
  io("partial", phase.partial);
  io.derived("tokens_per_s", [&] { return phase.tokens_per_s(phase.ns); });
  io.derived("predicted_ns", [&] { return phase.benchmark_ns(); });
  io("bandwidth_bound_tokens_per_s", phase.bus_tokens_per_s);
  io("rest", phase.rest);
  io("operators", phase.operators);
  if constexpr (!Io::kReads) {
    put_ranged(io.json, "engine_tokens_per_s", phase.engine_tokens_per_s());
    for (std::size_t i = 0; i < phase.operators.size(); ++i) {
      io.json["operators"][i]["share"] = phase.operators[i].ns / phase.ns;
    }
  }
}

template <class Io>
static void fields(Io& io, Footprint& footprint) {
  io("packed_bytes", footprint.packed_bytes);
  io("other_bytes", footprint.other_bytes);
  io("workspace_bytes", footprint.workspace_bytes);
  io("kv_cache_bytes", footprint.kv_cache_bytes);
  io("cached_tokens", footprint.cached_tokens);
  io.derived("total_bytes", [&] { return footprint.total_bytes(); });
  io("limit_bytes", footprint.limit_bytes);
  io.derived("fits", [&] { return footprint.fits(); });
}

template <class Io>
static void fields(Io& io, Pass& pass) {
  io.word("dtype", pass.format.dtype, dtype_names());
  io.word("activations", pass.format.x_type, {"fp32", "bf16", "fp16", "int8", "int4", "uint8"});
  if (Io::kReads || !pass.format.recipe.empty()) {
    io("recipe", pass.format.recipe);
  }
  io("group_size", pass.format.group_size);
  io("act_order", pass.format.act_order);
  io("config", pass.config);
  io("pack_ns", pass.pack_ns);
  io("memory_bytes", pass.memory_bytes);
  io("ran", pass.ran);
  io("note", pass.note);
  io("prompt_tokens", pass.prompt_tokens);
  io.derived("first_token_ns", [&] { return pass.first_token_ns(); });
  io.derived("engine_first_token_ns", [&] { return pass.engine_first_token_ns(); });
  io("memory", pass.footprint);
  io("quantization_error", pass.quantization_error);
  for (const char* name : {"prefill", "decode"}) {
    std::optional<Phase> phase =
        pass.phase(name) != nullptr ? std::optional(*pass.phase(name)) : std::nullopt;
    io.if_set(name, phase);
    if (Io::kReads && phase) {
      pass.phases.emplace_back(*phase).name = name;
    }
  }
}

static Pass read_pass(const Field& field, bool notes_leave_out) {
  Pass pass = read_as<Pass>(field);
  if (pass.phases.empty() || std::ranges::count(pass.phases, 0.0, &Phase::ns) != 0) {
    throw InputError("{}: it must have a prefill or a decode, each with a time", field.place());
  }
  if (pass.prompt_tokens == 0 && pass.phase("prefill") != nullptr) {  // release 1.0 ran it whole
    pass.prompt_tokens = pass.phase("prefill")->tokens;
  }
  // Releases 1 and 2 said only in a note that layers were left out, and gave rates all the same.
  for (Phase& phase : pass.phases) {
    if (notes_leave_out && !field[phase.name].find("partial")) {
      phase.partial = true;
      phase.bus_tokens_per_s.reset();
    }
  }
  return pass;
}

// Releases 1 and 2 ran a config of our own as "sglang" where SGLang has no kernel.
std::vector<Pass> read_passes(const std::vector<Field>& fields,
                              const std::vector<std::string>& notes) {
  const bool notes_leave_out = std::ranges::any_of(
      notes, [](const std::string& note) { return note.find(" left out") != std::string::npos; });
  std::vector<Pass> passes;
  for (const Field& field : fields) {
    if (Pass pass = read_pass(field, notes_leave_out); pass.exists()) {
      passes.push_back(std::move(pass));
    }
  }
  return passes;
}

Json passes_json(const std::vector<Pass>& passes) {
  Json all = Json::array();
  for (const Pass& pass : passes) {
    Json json = json_of(pass);
    const Pass* const stock = pass.is_stock() ? nullptr : pass_beside(passes, pass, "ggml");
    for (std::size_t i = 0; stock != nullptr && i < pass.phases.size(); ++i) {
      put_ranged(json[pass.phases[i].name], "engine_speed_up",
                 pass.phases[i].engine_speed_up_over(stock->phases[i]));
    }
    all.push_back(std::move(json));
  }
  return {{"passes", all}};
}

}  // namespace rvvtune
