// Checks a call, and plans it. The C API passes this machine's target; tests pass others.
#pragma once

#include "driver/plan.h"

namespace rvvgemm {

// The list of one product, with every row, that rvvgemm_linear stands for.
class OneProduct {
 public:
  OneProduct(const Weight& weight, const rvvgemm_call& call)
      : product_{&weight, call.m, nullptr, nullptr, call.bias} {}

  // NOLINTNEXTLINE(google-explicit-constructor): it is that list.
  operator Products() const { return {&product_, 1, product_.m}; }

 private:
  Product product_;
};

// Of `call` and the products, these two read only the sizes, the types and the schedule.
Status plan_call(const Target& target, const Products& products, const rvvgemm_call& call,
                 Plan& plan);
Status workspace_size(const Target& target, const Products& products, const rvvgemm_call& call,
                      std::size_t& bytes);

// plan_call, and then all the rest. The plan has no units if there is nothing to do.
Status check_call(const Target& target, const Products& products, const rvvgemm_call& call,
                  Plan& plan);

}  // namespace rvvgemm
