// The rules are those of llama.cpp 0.7.0, and tests/engines/recipes_test.py holds them against it.
#include "models/recipes.h"

#include "formats/format.h"

namespace rvvtune {
namespace {

struct Recipe {
  std::string_view name;
  rvvgemm_dtype usual;
  std::string_view same_as = name;
};

constexpr auto kRecipes = std::to_array<Recipe>({
    {"Q2_K", RVVGEMM_Q2_K},           {"Q2_K_S", RVVGEMM_Q2_K},
    {"Q3_K", RVVGEMM_Q3_K, "Q3_K_M"}, {"Q3_K_S", RVVGEMM_Q3_K},
    {"Q3_K_M", RVVGEMM_Q3_K},         {"Q3_K_L", RVVGEMM_Q3_K},
    {"IQ4_XS", RVVGEMM_IQ4_XS},       {"IQ4_NL", RVVGEMM_IQ4_NL},
    {"Q4_0", RVVGEMM_Q4_0},           {"Q4_1", RVVGEMM_Q4_1},
    {"Q4_K", RVVGEMM_Q4_K, "Q4_K_M"}, {"Q4_K_S", RVVGEMM_Q4_K},
    {"Q4_K_M", RVVGEMM_Q4_K},         {"Q5_0", RVVGEMM_Q5_0},
    {"Q5_1", RVVGEMM_Q5_1},           {"Q5_K", RVVGEMM_Q5_K, "Q5_K_M"},
    {"Q5_K_S", RVVGEMM_Q5_K},         {"Q5_K_M", RVVGEMM_Q5_K},
    {"Q6_K", RVVGEMM_Q6_K},           {"Q8_0", RVVGEMM_Q8_0},
    {"MXFP4_MOE", RVVGEMM_Q8_0},      {"F16", RVVGEMM_FP16},
    {"BF16", RVVGEMM_BF16},           {"F32", RVVGEMM_FP32},
});

// What the rules may ask of a matrix. Of `count` such, it has the place `index`.
struct Place {
  std::int64_t index;
  std::int64_t count;
  bool grouped;  // four or more heads share their keys and values
  bool of_70b;
  bool eight_experts;
};

using When = bool (*)(const Place&);
constexpr When kAlways = [](const Place&) { return true; };
constexpr When kFirstTwo = [](const Place& at) { return at.index < 2; };
constexpr When kFirstFour = [](const Place& at) { return at.index < 4; };
constexpr When kFirstEighth = [](const Place& at) { return at.index < at.count / 8; };
constexpr When kFirstSixteenth = [](const Place& at) { return at.index < at.count / 16; };
constexpr When kFavoured = [](const Place& at) {
  return kFirstEighth(at) || at.index >= 7 * at.count / 8 || (at.index - at.count / 8) % 3 == 2;
};
constexpr When kGrouped = [](const Place& at) { return at.grouped; };
constexpr When kOf70b = [](const Place& at) { return at.of_70b; };
constexpr When kEightExperts = [](const Place& at) { return at.eight_experts; };

// Both lists are words. No recipes stand for all that quantise.
struct Rule {
  std::string_view roles;
  std::string_view recipes;
  When when;
  rvvgemm_dtype dtype;
};

constexpr std::string_view kValues = "v qkv";
constexpr std::string_view kDown = "down expert_down shared_down";

// The first that applies decides.
constexpr auto kRules = std::to_array<Rule>({
    {"router shared_router", "", kAlways, RVVGEMM_FP32},
    {"expert_gate_up expert_gate expert_up expert_down", "MXFP4_MOE", kAlways, RVVGEMM_MXFP4},
    {kHead, "Q8_0 MXFP4_MOE", kAlways, RVVGEMM_Q8_0},
    {kHead, "", kAlways, RVVGEMM_Q6_K},
    {"k v qkv", "", kEightExperts, RVVGEMM_Q8_0},

    {kValues, "Q4_K_M Q5_K_M", kFavoured, RVVGEMM_Q6_K},
    {kValues, "Q2_K Q2_K_S Q3_K_S Q3_K_M Q4_K_S Q4_K_M", kOf70b, RVVGEMM_Q5_K},
    {kValues, "Q4_K_S", kFirstFour, RVVGEMM_Q5_K},
    {kValues, "Q3_K_L", kAlways, RVVGEMM_Q5_K},
    {kValues, "Q3_K_M", kFirstTwo, RVVGEMM_Q5_K},
    {kValues, "Q3_K_M", kAlways, RVVGEMM_Q4_K},
    {kValues, "Q2_K Q2_K_S", kGrouped, RVVGEMM_Q4_K},
    {kValues, "Q2_K", kAlways, RVVGEMM_Q3_K},
    {kValues, "IQ4_NL IQ4_XS", kGrouped, RVVGEMM_Q5_K},

    {kDown, "Q4_K_M Q5_K_M", kFavoured, RVVGEMM_Q6_K},
    {kDown, "Q4_K_S IQ4_NL IQ4_XS", kFirstEighth, RVVGEMM_Q5_K},
    {kDown, "Q3_K_L", kAlways, RVVGEMM_Q5_K},
    {kDown, "Q3_K_M", kFirstSixteenth, RVVGEMM_Q5_K},
    {kDown, "Q3_K_M", kAlways, RVVGEMM_Q4_K},
    {kDown, "Q2_K", kAlways, RVVGEMM_Q3_K},
    {kDown, "Q2_K_S", kFirstEighth, RVVGEMM_Q4_K},

    {"o", "Q2_K Q3_K_S Q3_K_M Q4_K_S Q4_K_M IQ4_NL IQ4_XS", kEightExperts, RVVGEMM_Q5_K},
    {"o", "Q3_K_L", kEightExperts, RVVGEMM_Q3_K},
    {"o", "Q3_K_L", kAlways, RVVGEMM_Q5_K},
    {"o", "Q3_K_M", kAlways, RVVGEMM_Q4_K},
    {"o", "Q2_K", kAlways, RVVGEMM_Q3_K},
});

bool lists(std::string_view words, std::string_view word) {
  return fmt::format(" {} ", words).find(fmt::format(" {} ", word)) != std::string::npos;
}

// Where K is no multiple of a block.
rvvgemm_dtype fitted_to(std::int64_t k, rvvgemm_dtype dtype) {
  static const std::map<rvvgemm_dtype, rvvgemm_dtype> kShorter{
      {RVVGEMM_Q2_K, RVVGEMM_Q4_0}, {RVVGEMM_Q3_K, RVVGEMM_Q4_0}, {RVVGEMM_Q4_K, RVVGEMM_Q5_0},
      {RVVGEMM_Q5_K, RVVGEMM_Q5_1}, {RVVGEMM_Q6_K, RVVGEMM_Q8_0}, {RVVGEMM_IQ4_XS, RVVGEMM_IQ4_NL}};
  while (k % rvvgemm::format_of(dtype).k_unit() != 0) {
    dtype = kShorter.contains(dtype) ? kShorter.at(dtype) : rvvgemm_dtype{RVVGEMM_FP16};
  }
  return dtype;
}

rvvgemm_dtype dtype_for(const Recipe& recipe, const Linear& linear, const Place& place) {
  const bool quantizes = rvvgemm::format_of(recipe.usual).in_planes();
  const auto* const rule = std::ranges::find_if(kRules, [&](const Rule& one) {
    // A router stays FP32 among 16-bit floats too.
    const bool for_all =
        one.recipes.empty() && (quantizes || !rvvgemm::format_of(one.dtype).in_planes());
    return lists(one.roles, linear.role) && (for_all || lists(one.recipes, recipe.same_as)) &&
           one.when(place);
  });
  return fitted_to(linear.k, rule != kRules.end() ? rule->dtype : recipe.usual);
}

}  // namespace

std::vector<std::string> recipe_names() {
  return mapped(kRecipes, [](const Recipe& recipe) { return std::string(recipe.name); });
}

Model with_recipe(Model model, const std::string& recipe) {
  constexpr std::size_t kBlocksOf70b = 80;
  const Recipe& found = *std::ranges::find(kRecipes, recipe, &Recipe::name);
  const std::vector<Attention> attention = attention_of(model);
  const double group = attention.empty() ? 1 : 2 * attention[0].width / attention[0].cached;
  // Values count among the blocks that have any, which in a hybrid are not all.
  std::vector<std::int64_t> with_values;
  std::int32_t experts = 0;
  for (const Linear& linear : model.linears) {
    experts = std::max(experts, linear.routing.experts);
    if (lists(kValues, linear.role)) {
      with_values.push_back(linear.block);
    }
  }
  std::ranges::sort(with_values);

  rvvgemm_dtype embedding = found.usual;
  for (Linear& linear : model.linears) {
    Place place{linear.block, std::ssize(model.blocks), group >= 4,
                group > 1 && model.blocks.size() == kBlocksOf70b, experts == 8};
    if (lists(kValues, linear.role)) {
      place.index = std::ranges::lower_bound(with_values, linear.block) - with_values.begin();
      place.count = std::ssize(with_values);
    }
    linear.storage = {dtype_for(found, linear, place)};
    if (linear.role == kHead) {
      embedding = linear.tied ? linear.storage.dtype : fitted_to(linear.k, found.usual);
    }
  }
  model.storage = Storage{found.usual};
  model.embedding_bytes = static_cast<double>(model.embedding_elements) *
                          rvvgemm::format_of(embedding).bytes_a_weight();
  model.has_weights = false;  // the file's are of other types
  model.layers.clear();
  arrange_layers(model, model.engine);
  return model;
}

}  // namespace rvvtune
