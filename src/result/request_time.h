// What a tuning does to the time of a whole request: the sum over its problems of their calls.
#pragma once

#include "result/result.h"

namespace rvvtune {

struct RequestTime {
  double ns = 0;
  double default_ns = 0;
  double low_ns = 0;  // these two are the interval of `ns`, if `default_ns` is taken as exact
  double high_ns = 0;
  double given_up_ns = 0;  // in the problems that are slower than with `default`
};

// Of the results that were tuned beside `default`, in that phase unless it is empty. Nothing if
// there are none.
std::optional<RequestTime> request_time(std::span<const Result> results,
                                        std::string_view phase = "");

template <class Io>
void fields(Io& io, RequestTime& time) {
  io("ns", time.ns);
  io("default_ns", time.default_ns);
  io.derived("interval_ns", [&] { return std::vector{time.low_ns, time.high_ns}; });
  io("given_up_ns", time.given_up_ns);
}

}  // namespace rvvtune
