// The configs that `model` sets side by side.
#pragma once

#include <functional>
#include <map>
#include <optional>

#include "cli/session.h"
#include "forward/pass.h"
#include "tuner/search.h"

namespace rvvtune {

// Nothing for a problem that has no such config.
using ConfigFinder = std::function<std::optional<Config>(const Problem&)>;

struct PassSetting {
  const Model& model;
  const Machine& machine;
  Tokens tokens;
  std::optional<int> threads;
};

// Prefill, then decode, as far as there are tokens for them. Where `find` has no config for every
// phase of a layer on one layout, `default` runs it, marked as a fallback.
std::vector<Phase> phases_of(const PassSetting& setting, const Format& format,
                             const ConfigFinder& find);

ConfigFinder named_finder(const PassSetting& setting, const std::string& name);

// The configs that the report's tuning header gives. The report must outlive it.
ConfigFinder report_finder(const PassSetting& setting, const Report& report);

// A short search of every layer. With `seconds`, each weight gets an equal part of them.
ConfigFinder searched_finder(const PassSetting& setting, const Format& format, CostSource& source,
                             SearchOptions options, std::optional<double> seconds);

}  // namespace rvvtune
