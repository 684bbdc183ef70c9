// Turns the walk's steps into calls of a back end's routines.
#pragma once

#include "driver/walk.h"

namespace rvvgemm {

struct Routines {
  PrepareFn prepare;
  UnpackFn unpack;
  TileRow tiles;
  FinishFn finish;
  UnpackFn copy;
  StageFn stage;
};

Routines routines_for(const Plan& plan, rvvgemm_type y_type, bool has_matrix_unit = false);

// The workspace from its first cache line, to which a plan's offsets apply.
std::byte* workspace_of(const rvvgemm_call& call);

// One worker's visitor of the walk. It holds references to all that it is given.
class Steps {
 public:
  Steps(const Plan& plan, const Routines& routines, const Weight& weight, const rvvgemm_call& call,
        std::size_t worker);

  void prepare(const RowBlock& rows, const RowTile& tile) const;
  void unpack(const Block& block) const;
  void tiles(const RowBlock& rows, const Block& block, const Strip& strip);
  void finish(const RowBlock& rows, const Block& block, const Strip& strip) const;

 private:
  [[nodiscard]] std::size_t offset_of(std::size_t panel, std::size_t k) const;
  [[nodiscard]] const std::byte* weights_at(std::size_t panel, std::size_t k) const;
  [[nodiscard]] std::byte* packed_x_at(const RowBlock& rows, std::size_t k0) const;
  [[nodiscard]] float* x_scales_at(std::size_t m0, const RowTile& tile, std::size_t entry) const;
  [[nodiscard]] std::byte* sums_of(const Block& block, const Strip& strip) const;
  [[nodiscard]] std::size_t sums_row(const RowTile& tile) const;
  [[nodiscard]] Prefetch prefetch_for(const RowBlock& rows, const Block& block) const;

  const Plan& plan_;
  const Routines& routines_;
  const Weight& weight_;
  const rvvgemm_call& call_;
  std::size_t w_bytes_;      // from a lane of a packed row to the next
  std::size_t block_shift_;  // from k to a packed row
  std::size_t group_header_;
  std::size_t panel_scales_;  // floats
  std::size_t x_stride_;
  std::size_t padded_k_;
  std::size_t panel_stride_;
  std::byte* packed_x_;
  float* x_scales_;
  std::byte* sums_;
  std::byte* staged_;
  TileArgs args_{};
};

}  // namespace rvvgemm
