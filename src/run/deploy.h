// Builds the back end, tunes it, and races the engine with and without it.
#pragma once

#include "machine/classes.h"
#include "output/deployed_files.h"
#include "run/session.h"

namespace rvvtune {

struct DeployRequest {
  std::string model_file;
  Chosen chosen;
  Tokens tokens;
  double budget_seconds;
  Installation llama;
  Given llama_folder;  // as it was given
  // Those to try. The stock engine always starts on the general cores, as it does for a user.
  std::vector<CoreClass> classes;
  // It is laid out as a deployment. A run that finds an interrupted one's work there carries on.
  std::filesystem::path work;
};

// In the folder of the work. It holds all that the race has found so far.
inline constexpr const char* kRaceFile = "race.json";

// Throws InputError if the stock engine, or the one with the work's back end, cannot generate a
// token.
void require_both_work(const DeployRequest& request);

// Gives each side its best threads, compares their logits, and times rounds for about `seconds`,
// but never too few for an interval. If it is interrupted, `found` keeps what it has.
void race_engines(const DeployRequest& request, const Machine& of_stock, const Machine& of_ours,
                  double seconds, Deployment& found);

// Tunes and races ggml on a class that this process is not on, in a child that moves there. The
// work keeps its journal. Nothing if it was interrupted.
inline constexpr const char* kChildJournal = "tuned.json.journal";
std::optional<Report> tune_in_child(const DeployRequest& request, const CoreClass& cores,
                                    double seconds);

struct Deployed {
  Report report;
  std::map<std::string, std::string> files;  // their contents, by their names
};

Deployed run_deploy(const DeployRequest& request, const Kit& kit);

}  // namespace rvvtune
