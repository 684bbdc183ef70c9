#include "tuner/trial.h"

#include <climits>

#include "input/words.h"

namespace rvvtune {
namespace {

const std::vector<std::string> kTrialStatusNames{"timed", "wrong", "crashed"};

}  // namespace

Json trial_json(const Trial& trial) {
  Json json = {{"config", config_json(trial.config)},
               {"status", kTrialStatusNames.at(static_cast<std::size_t>(trial.status))},
               {"cost_ns", trial.status == TrialStatus::crashed ? Json() : Json(trial.cost_ns)},
               {"samples", trial.samples}};
  if (!trial.failure.empty()) {
    json["failure"] = trial.failure;
  }
  return json;
}

Trial read_trial(const Field& field) {
  const auto cost = field.find("cost_ns");
  const auto failure = field.find("failure");
  return {read_config(field["config"]),
          static_cast<TrialStatus>(
              choose("status in " + field.place(), field["status"].text(), kTrialStatusNames)),
          cost ? cost->number() : 0, static_cast<std::size_t>(field["samples"].integer(0, INT_MAX)),
          failure ? failure->text() : ""};
}

}  // namespace rvvtune
