// Measures what the model needs to know of this machine, and makes a board's profile of it.
#pragma once

#include <functional>

#include "machine/identity.h"
#include "machine/roofs.h"

namespace rvvtune {

// Each is a median. Rates of reading are in bytes a nanosecond.
struct Calibration {
  double clock_ghz = 0;
  double macs_per_ns = 0;  // of one core, into 32-bit and into 16-bit sums
  double int16_macs_per_ns = 0;
  double l1_latency_ns = 0;
  double l2_latency_ns = 0;
  double dram_latency_ns = 0;
  double hinted_dram_latency_ns = 0;
  double l1_rate = 0;
  double l2_rate = 0;
  double l2_cluster_rate = 0;
  Rates dram_rates;  // by the number of cores, those of one L2 first
  double decode_rate = 0;
  double fork_ns = 0;
  double barrier_ns = 0;
};

// `progress` gets what is measured next, and the share that is done.
Calibration calibrate(const Machine& machine, double seconds,
                      const std::function<void(const char*, double)>& progress);

// What cannot be measured is that of the embedded profile for the machine's core, or else the usual
// one's. `notes` gets a sentence for each thing that a user of the profile must know.
Board profile_of(const Machine& machine, const Calibration& found, std::vector<std::string>& notes);

}  // namespace rvvtune
