#include "userkernel/user_kernel.h"

#include <cctype>
#include <future>
#include <sstream>

#include "driver/user_kernel.h"
#include "input/hash.h"
#include "userkernel/sources.h"

namespace rvvtune {
namespace {

rvvgemm::user::Tile tile_of(RunnerProcess& runner) {
  const std::vector<double> numbers = runner.ask({Verb::describe}).numbers;
  if (numbers.empty()) {
    throw KernelFault(KernelStatus::not_compiled,
                      "error: RVVGEMM_TILE names a dtype or an LMUL that its kind of call has not; "
                      "see docs/own-kernel.md");
  }
  const auto at = [&numbers](std::size_t index) {
    return static_cast<std::int32_t>(numbers.at(index));
  };
  return {at(0), static_cast<rvvgemm::user::Form>(at(1)), at(2), at(3), nullptr, {}};
}

void require_contract(RunnerProcess& runner) {
  runner.ask({Verb::describe});  // so that a runner that cannot start is not blamed on the tile
  if (const KernelPoint found = runner.ask({Verb::check}).outcome; found.is_faulty()) {
    throw KernelFault(found.status, found.failure);
  }
}

// As a whole name: ROWS does not mention ROW.
bool mentions(std::string text, const std::string& name) {
  std::ranges::replace_if(
      text, [](unsigned char letter) { return std::isalnum(letter) == 0 && letter != '_'; }, ' ');
  return (' ' + text + ' ').find(' ' + name + ' ') != std::string::npos;
}

}  // namespace

std::vector<Varied> parse_macros(const std::vector<std::string>& words) {
  std::vector<Varied> macros;
  for (const std::string& word : words) {
    const std::size_t equals = word.find('=');
    Varied macro{word.substr(0, equals), {}, true};
    for (const std::string& value : split_list(
             "-D " + macro.name, equals == std::string::npos ? "1" : word.substr(equals + 1))) {
      if (!is_macro(macro.name, value)) {
        throw InputError(
            "-D {}: give a macro and its values, such as ROWS=4,6,7; a value is one word or number",
            word);
      }
      add_once(macro.values, value);
    }
    if (std::ranges::count(macros, macro.name, &Varied::name) != 0) {
      throw InputError("-D {} is given twice; list its values once, with commas", macro.name);
    }
    macros.push_back(std::move(macro));
  }
  return macros;
}

UserKernel::UserKernel(const std::string& file, std::vector<Varied> macros, Machine machine,
                       std::optional<Tools> tools, bool explain,
                       std::function<void(const std::string&)> say)
    : macros_(std::move(macros)),
      machine_(std::move(machine)),
      tools_(std::move(tools)),
      explain_(explain),
      say_(std::move(say)),
      kit_(tools_, "--kernel"),
      record_{file, {}} {
  const std::string text = read_file(file, kMostSettingsBytes);
  if (file.ends_with(".s")) {
    throw InputError("{}: a tile in assembly needs the preprocessor, so its name must end in .S",
                     file);
  }
  for (const Varied& macro : macros_) {
    if (!mentions(text, macro.name)) {
      say_(fmt::format("warning: {} does not mention {}, so its values may change nothing", file,
                       macro.name));
    }
  }
  for (Settings& point : points_of(macros_)) {
    record_.points.push_back({std::move(point)});
  }
  for (std::size_t point = 0; point < record_.points.size(); ++point) {
    try {
      RunnerProcess runner(runner_command(point));
      dtype_ = tile_of(runner).dtype;
      return;
    } catch (const KernelFault& fault) {
      note_fault(point, fault);
    }
  }
  const bool misplaced = !tools_ && !machine_.target.rvv() &&
                         (is_assembly(file) || text.find("riscv_vector.h") != std::string::npos);
  throw InputError("{} could not be built{}", file,
                   misplaced
                       ? std::string("; this machine has no RVV, so add --simulate ") + kUsualBoard
                   : text.find("RVVGEMM_TILE") == std::string::npos
                       ? fmt::format("; it must end with RVVGEMM_TILE, from rvvgemm/{}.h",
                                     is_assembly(file) ? "tile_asm" : "tile")
                       : "");
}

std::vector<std::string> UserKernel::runner_command(std::size_t point, std::optional<int> vlen) {
  const std::filesystem::path folder = folder_of(point);
  if (std::filesystem::create_directory(folder)) {
    kit_.build(record_.file, record_.points[point].macros, folder);
  }
  const std::string runner = folder / "runner";
  if (!tools_) {
    return {runner};
  }
  return (vlen ? tools_->with_vlen(*vlen) : *tools_)
      .guest({"-E", "OMP_WAIT_POLICY=passive", runner});
}

// A tile is built into a library that runs at any VLEN, so the board's own is not enough.
void UserKernel::check_contract(std::size_t point, RunnerProcess& runner) {
  std::map<int, std::future<void>> others;
  for (const int vlen : {128, 256, 512, 1024}) {
    if (tools_ && vlen != machine_.board->vlen) {
      others[vlen] = std::async(std::launch::async, [command = runner_command(point, vlen)] {
        RunnerProcess other(command);
        require_contract(other);
      });
    }
  }
  require_contract(runner);
  for (auto& [vlen, check] : others) {
    try {
      check.get();
    } catch (const KernelFault& fault) {
      throw KernelFault(fault.status, fmt::format("at VLEN {}, {}", vlen, fault.what()));
    }
  }
}

// Points often fail to compile for one reason, which is shown once.
void UserKernel::note_fault(std::size_t point, const KernelFault& fault) {
  constexpr int kMostLines = 40;
  if (fault.status == KernelStatus::not_compiled &&
      std::ranges::count(record_.points, fault.what(), &KernelPoint::failure) == 0) {
    std::istringstream words(fault.what());
    int count = 0;
    for (std::string line; count++ < kMostLines && std::getline(words, line);) {
      say_(line);
    }
  }
  record_.points[point].status = fault.status;
  record_.points[point].failure = fault.what();
}

std::string UserKernel::fingerprint(std::size_t point) const {
  return stable_hash(read_file(folder_of(point) / "tile.o", kMostReportBytes));
}

bool UserKernel::run(std::size_t point, int threads, double verify_seconds, const Work& work) {
  if (record_.points[point].status != KernelStatus::sound) {
    return false;
  }
  try {
    RunnerProcess runner(runner_command(point));
    const rvvgemm::user::Tile tile = tile_of(runner);
    rvvgemm::assume_user_tile(tile, machine_.target.rvv());
    if (tile.dtype != dtype_) {
      throw KernelFault(KernelStatus::unsuited,
                        fmt::format("it is for {}, and the first point for {}",
                                    dtype_name(tile.dtype), dtype_name(dtype_)));
    }
    check_contract(point, runner);
    runner.ask({Verb::start, {}, {}, {threads}, {verify_seconds}});
    if (!tools_) {
      RunnerSource source(machine_, runner);
      record_.points[point].speed_up = work(source);
      warnings_ = runner.ask({Verb::warnings}).warnings;
    } else if constexpr (kHasSimulator) {
      tools_->user_probe_program = folder_of(point) / "probe";
      ModelledRunnerSource source(*machine_.board, *tools_, explain_, runner);
      record_.points[point].speed_up = work(source);
    }
  } catch (const KernelFault& fault) {
    note_fault(point, fault);
    record_.points[point].speed_up.reset();
  }
  std::filesystem::remove_all(folder_of(point));
  return record_.points[point].status == KernelStatus::sound;
}

}  // namespace rvvtune
