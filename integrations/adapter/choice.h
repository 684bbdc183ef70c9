// The schedule of a call, and the room that it needs.
#pragma once

#include <rvvgemm.h>

#include <cstdint>
#include <string>

namespace rvvgemm::adapter {

struct Choice {
  rvvgemm_schedule schedule;
  std::size_t workspace_bytes;
};

// Some classes of cores have a unit that others lack, and only a thread pinned there may use it.
extern const char* const kUnitName;
bool classes_are_known();
bool thread_has_unit();
// Whether our kernels are modelled to beat the chip maker's own on this chip.
bool outruns_vendor();
bool could_use_unit(const rvvgemm_weight& weight, std::int64_t m, rvvgemm_type x_type);

struct Workers {
  int count;
  bool reach_unit;  // the calling thread does
};

// From the tuning, or else `default`. It says once for each kind of weight whether the tuning has
// it. `layer` is printable, and is for that message. Each of the products has rows.
rvvgemm_status choose(const std::string& layer, const rvvgemm_products& products, rvvgemm_call call,
                      const Workers& workers, Choice& choice);

}  // namespace rvvgemm::adapter
