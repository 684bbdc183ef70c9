// How far a board's time may be from the model's.
#pragma once

#include <functional>

#include "simulate/simulation.h"

namespace rvvtune {

// The cycles of a call under each of `all`, where `first` is its cost under the first. Sets that
// would give the same simulation share it. Nothing if `stop`, which any thread may ask, comes
// before the last has begun.
std::vector<double> cycles_under(std::span<const Constants> all, const CallCost& first,
                                 const std::function<CallCost(const Constants&)>& cost_under,
                                 const std::function<bool()>& stop);

// Joins the errors that the profile records for the dtype with what each assumed constant can add
// or save. They are independent, so their logarithms add as squares. `varied` has the time under
// each of `variations`.
std::array<double, 2> range_around(double time, const ModelErrors& errors, const std::string& dtype,
                                   std::span<const Variation> variations,
                                   std::span<const double> varied);

}  // namespace rvvtune
