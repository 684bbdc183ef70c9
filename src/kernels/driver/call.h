// Checks a call, and plans it. The C API passes this machine's target; tests pass others.
#pragma once

#include "driver/plan.h"

namespace rvvgemm {

// The list of one product, with every row, that rvvgemm_linear stands for. Either may be null.
class OneProduct {
 public:
  OneProduct(const Weight* weight, const rvvgemm_call* call)
      : product_(call == nullptr ? Product{}
                                 : Product{weight, call->m, nullptr, nullptr, call->bias}) {}
  OneProduct(const OneProduct&) = delete;
  OneProduct& operator=(const OneProduct&) = delete;

  [[nodiscard]] const Products& list() const { return list_; }

 private:
  Product product_;
  Products list_{&product_, 1, product_.m};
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
