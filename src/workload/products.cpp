#include "workload/products.h"

namespace rvvtune {

ProductList::ProductList(const Problem& problem, const float* bias,
                         const std::function<rvvgemm_weight()>& next_weight)
    : items_(problem.routed().begin(), problem.routed().end()), y_m_(problem.y_rows()) {
  items_.resize(static_cast<std::size_t>(problem.products()),
                {nullptr, problem.m, nullptr, nullptr, nullptr});
  weights_.reserve(items_.size());
  for (rvvgemm_product& item : items_) {
    item.weight = &weights_.emplace_back(next_weight());
    item.bias = bias;
  }
}

rvvgemm_status ProductList::size_workspace(rvvgemm_call& call) const {
  const rvvgemm_products products = list();
  return rvvgemm_multiply_workspace_size(&products, &call, &call.workspace_bytes);
}

rvvgemm_status ProductList::multiply(const rvvgemm_call& call) const {
  const rvvgemm_products products = list();
  return items_.front().y_rows == nullptr ? rvvgemm_linear(weights_.data(), &call)
                                          : rvvgemm_multiply(&products, &call);
}

}  // namespace rvvtune
