// The configs that a search may try.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "machine/identity.h"
#include "result/points.h"

namespace rvvtune {

class Space {
 public:
  // configs/spaces/default.json, every tile, and thread counts up to the machine's.
  explicit Space(const Machine& machine);

  // From now on it has only what SGLang's build can take: its kernel, for each RVV_L1_CACHE_KB and
  // thread count.
  void narrow_to_sglang();

  // Each key of `file` replaces that parameter's values.
  void change(const Field& file);
  void change(std::string_view parameter, std::string_view list);

  // For a model in which the core follows no hint. The user may still give values.
  void leave_out_prefetch();

  void fix_placement(Placement placement);

  // Sorted. A parameter has its values even where they suit no problem.
  [[nodiscard]] const std::vector<int>& values(int Config::* field) const;
  [[nodiscard]] bool is_chosen(int Config::* field) const { return of(field).chosen; }

  // Those that can run, less the ones that cannot win and the ones that run the same as another.
  // Throws InputError if none is left.
  [[nodiscard]] std::vector<Config> candidates(const Problem& problem,
                                               std::size_t most = SIZE_MAX) const;

  void require_candidates(const Problem& problem) const {
    static_cast<void>(candidates(problem, 1));
  }

  // Whether each of its values is one of the space's, or was left to the search.
  [[nodiscard]] bool allows(const Config& config) const;

  // For the record of a run.
  [[nodiscard]] std::vector<Varied> described() const;

 private:
  struct Values {
    std::vector<int> list;
    bool chosen = false;  // by the user, so that no rule of thumb prunes them
  };

  void set(std::string_view name, std::vector<int> values, const std::string& origin = "");
  [[nodiscard]] const Values& of(int Config::* field) const;
  [[nodiscard]] bool tile_is_worth_trying(const Problem& problem, const Config& config) const;
  [[nodiscard]] bool worth_trying(const Problem& problem, const Config& config,
                                  const rvvgemm::Plan& plan) const;
  [[nodiscard]] bool repeats_smaller(int Config::* field, int value, std::int64_t size) const;
  void expand(const Problem& problem, std::size_t index, std::size_t most, Config& config,
              std::vector<Config>& found) const;

  [[nodiscard]] std::vector<Config> sglang_candidates(const Problem& problem) const;

  Machine machine_;
  bool sglang_only_ = false;
  std::vector<Values> values_;  // in the order of parameters()
};

}  // namespace rvvtune
