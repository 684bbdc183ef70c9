// Turns the walk's steps into calls of a back end's routines.
#pragma once

#include <utility>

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

Routines routines_for(const Plan& plan, rvvgemm_type y_type, bool of_variant = false);

// The workspace from its first cache line, to which a plan's offsets apply.
std::byte* workspace_of(const rvvgemm_call& call);

// One worker's visitor of the walk. It holds references to all that it is given.
class Steps {
 public:
  Steps(const Plan& plan, const Routines& routines, const Product* products,
        const rvvgemm_call& call, std::size_t worker);

  void prepare(const RowBlock& rows, const RowTile& tile) const;
  void unpack(const Block& block) const;
  void tiles(const RowBlock& rows, const Block& block, const Strip& strip);

 private:
  // Where the activations of a row block start, and their scales.
  struct PackedRows {
    std::byte* x;
    float* scales;
  };

  [[nodiscard]] std::size_t offset_of(std::size_t panel, std::size_t k) const;
  [[nodiscard]] PackedRows prepared(std::size_t m0) const;
  void enter(const RowBlock& rows);
  void pick_in_place(const Product& product, const RowBlock& rows);
  [[nodiscard]] std::byte* x_at(const PackedRows& packed, const RowBlock& rows,
                                std::size_t k0) const;
  [[nodiscard]] float* x_scales_at(const PackedRows& packed, const RowBlock& rows,
                                   const RowTile& tile, std::size_t k0) const;
  void finish(const RowBlock& rows, const RowTile& tile, const Strip& strip) const;
  [[nodiscard]] std::byte* sums_of(const Block& block, const Strip& strip) const;
  [[nodiscard]] std::size_t sums_row(const RowTile& tile) const;
  [[nodiscard]] Prefetch prefetch_for(const RowBlock& rows, const Block& block) const;

  const Plan& plan_;
  const Routines& routines_;
  const Product* products_;
  const Weight& weight_;  // the first, for all that they have in common
  const rvvgemm_call& call_;
  std::size_t w_bytes_;      // from a lane of a packed row to the next
  std::size_t block_shift_;  // from k to a packed row
  std::size_t group_header_;
  std::size_t panel_scales_;  // floats
  std::size_t x_stride_;
  std::size_t packed_row_bytes_;
  std::size_t panel_stride_;
  PackedRows prepared_;  // all of X
  std::byte* picked_;
  // The product and the first row of the last call of tiles(), and its operands.
  std::pair<std::size_t, std::size_t> entered_{SIZE_MAX, 0};
  PackedRows current_{};
  const std::byte* in_place_ = nullptr;  // instead, for a kernel that reads X as it is given
  const std::byte* weights_ = nullptr;
  std::byte* sums_;
  std::byte* staged_;
  TileArgs args_{};
};

}  // namespace rvvgemm
