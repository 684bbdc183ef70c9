// Races llama.cpp with our back end against the stock engine.
#pragma once

#include "llama/installation.h"
#include "machine/identity.h"
#include "result/deployment.h"

namespace rvvtune {

// In the folder of the work. It holds all that the race has found so far.
inline constexpr const char* kRaceFile = "race.json";

struct RaceRequest {
  Installation llama;
  std::string model_file;
  std::filesystem::path work;
  std::filesystem::path launcher;  // which runs a program with the back end
  Machine machine;
};

// Throws InputError if either cannot generate a token.
void require_both_work(const RaceRequest& request);

// Gives each side its best threads, compares their logits, and times rounds for about `seconds`,
// but never too few for an interval. If it is interrupted, it gives what it has.
Deployment race_engines(const RaceRequest& request, Deployment found, double seconds);

}  // namespace rvvtune
