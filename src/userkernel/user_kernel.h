// A user's file with one tile, at each point of its macros.
#pragma once

#include "machine/temporary.h"
#include "rvvgemm/tile.h"
#include "userkernel/kit.h"

namespace rvvtune {

class RunnerProcess;

// From words such as "ROWS=4,6,7". A name alone has the value 1.
std::vector<Varied> parse_macros(const std::vector<std::string>& words);

class UserKernel {
 public:
  // `tools` are those of a simulation of `machine`, if it is one. `say` gets lines for the user.
  // It builds points until one compiles, and throws InputError if none does.
  UserKernel(const std::string& file, std::vector<Varied> macros, Machine machine,
             std::optional<Tools> tools, bool explain, std::function<void(const std::string&)> say);

  [[nodiscard]] rvvgemm_dtype dtype() const { return dtype_; }
  [[nodiscard]] const std::vector<Varied>& macros() const { return macros_; }
  [[nodiscard]] const KernelRecord& record() const { return record_; }
  [[nodiscard]] const std::vector<std::string>& warnings() const { return warnings_; }

  // Tells this build of a point from any other.
  [[nodiscard]] std::string fingerprint(std::size_t point) const;

  // While it runs, method=user means the point's tile. It gives the speed-up over `default`, if
  // any.
  using Work = std::function<std::optional<double>(CostSource&)>;

  // Builds the point, checks it against the contract, under QEMU at every VLEN, and hands it to
  // `work`. False if it failed at any of these, which record() then explains.
  bool run(std::size_t point, int threads, double verify_seconds, const Work& work);

 private:
  [[nodiscard]] std::filesystem::path folder_of(std::size_t point) const {
    return folder_.path() / std::to_string(point);
  }

  // Builds it, unless that was done.
  std::vector<std::string> runner_command(std::size_t point,
                                          std::optional<int> vlen = std::nullopt);
  void check_contract(std::size_t point, RunnerProcess& runner);
  void note_fault(std::size_t point, const KernelFault& fault);

  std::vector<Varied> macros_;
  Machine machine_;
  std::optional<Tools> tools_;
  bool explain_;
  std::function<void(const std::string&)> say_;
  Kit kit_;
  Temporary folder_{std::filesystem::temp_directory_path(), Temporary::Kind::folder};
  KernelRecord record_;
  rvvgemm_dtype dtype_ = 0;
  std::vector<std::string> warnings_;
};

}  // namespace rvvtune
