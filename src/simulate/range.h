// How far a board's time may be from the model's.
#pragma once

#include <array>
#include <span>

#include "simulate/constants.h"

namespace rvvtune {

// Joins the errors that the profile records for the dtype with what each assumed constant can add
// or save. They are independent, so their logarithms add as squares. `varied` has the time under
// each of `variations`.
std::array<double, 2> range_around(double time, const ModelErrors& errors, const std::string& dtype,
                                   std::span<const Variation> variations,
                                   std::span<const double> varied);

}  // namespace rvvtune
