// The products of a problem's call, as the library takes them.
#pragma once

#include <functional>

#include "workload/problem.h"

namespace rvvtune {

class ProductList {
 public:
  // Each product gets the next weight, and they all get `bias`.
  ProductList(const Problem& problem, const float* bias,
              const std::function<rvvgemm_weight()>& next_weight);
  ProductList(ProductList&&) = default;  // a copy would point to the weights of the original
  ProductList& operator=(ProductList&&) = default;
  ~ProductList() = default;

  [[nodiscard]] rvvgemm_products list() const { return {items_.data(), std::ssize(items_), y_m_}; }

  rvvgemm_status size_workspace(rvvgemm_call& call) const;

  // A dense problem goes through rvvgemm_linear, as it does in most programs.
  [[nodiscard]] rvvgemm_status multiply(const rvvgemm_call& call) const;

 private:
  std::vector<rvvgemm_weight> weights_;
  std::vector<rvvgemm_product> items_;
  std::int64_t y_m_;
};

}  // namespace rvvtune
