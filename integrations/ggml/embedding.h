// Looks tokens up in the packed copy of a tied embedding, so that the file's pages of it need not
// be resident too.
#pragma once

#include <rvvgemm.h>

#include "ggml/cpu.h"

namespace rvvgemm::llama {

// While it lives, `packed` stands in for the tensor `name`, whose rows are read-only at `source`.
class StandIn {
 public:
  StandIn(const char* name, const void* source, const rvvgemm_weight& packed);
  StandIn(const StandIn&) = delete;
  StandIn& operator=(const StandIn&) = delete;
  ~StandIn();

 private:
  const void* source_;
};

// Every thread of the pool calls it for a GET_ROWS. False if nothing stands in for its table.
bool look_up_rows(const ggml_compute_params& pool, ggml_tensor& node);

}  // namespace rvvgemm::llama
