#include "simulate/tools.h"

#include <cstdlib>
#include <optional>
#include <sstream>

#include "input/error.h"
#include "machine/subprocess.h"

namespace rvvtune {
namespace {

using Version = std::pair<int, int>;

// Zvfh came to QEMU in 8.1 and was whole in 8.2; LLVM's X60 has its vector timings from 22.
constexpr Version kOldestQemu{8, 2};
constexpr Version kOldestLlvm{22, 0};

std::filesystem::path home_folder() { return environment("HOME").value_or("/nonexistent"); }

std::filesystem::path cache_folder() {
  return std::filesystem::path(environment("XDG_CACHE_HOME").value_or(home_folder() / ".cache")) /
         "rvvgemm-tune";
}

std::string installer() {
  const std::filesystem::path installed = support_folder() / "install";
  std::error_code ignored;
  return std::filesystem::exists(installed, ignored) ? installed.string() + " simulate"
                                                     : "scripts/install";
}

struct Found {
  std::string program;
  std::string version;
};

// The program that `variable` names, or else the first of the usual ones that is new enough.
Found find_program(const char* variable, const std::vector<std::string>& usual, Version oldest,
                   std::string_view what, std::string_view package) {
  const auto named = environment(variable);
  std::string fault =
      named ? fmt::format("${} is {}, which does not run", variable, *named) : "there is none";
  for (const std::string& program : named ? std::vector{*named} : usual) {
    const Finished finished = run_process({program, "--version"});
    const std::size_t at = finished.out.find("version ");
    if (finished.status != 0 || at == std::string::npos) {
      continue;
    }
    std::string text;
    std::istringstream(finished.out.substr(at + std::string_view("version ").size())) >> text;
    Version version{};
    char dot = 0;
    std::istringstream(text) >> version.first >> dot >> version.second;
    if (version >= oldest) {
      return {program, text};
    }
    fault = fmt::format("{} is {}", program, text);
  }
  throw InputError("--simulate needs {} {}.{} or later, and {}; run {}, or install {}, or set ${}",
                   what, oldest.first, oldest.second, fault, installer(), package, variable);
}

// Where it is once installed, in a build of its own, and beside the host preset's.
std::string find_riscv64_build() {
  std::vector<std::filesystem::path> places{support_folder() / "riscv64/rvvgemm-tune",
                                            own_folder() / "riscv64/rvvgemm-tune",
                                            own_folder().parent_path() / "riscv64/rvvgemm-tune"};
  if (const auto named = environment("RVVGEMM_RISCV64")) {
    places = {*named};
  }
  for (const std::filesystem::path& place : places) {
    if (std::error_code ignored; std::filesystem::is_regular_file(place, ignored)) {
      return std::filesystem::canonical(place);
    }
  }
  throw InputError(
      "--simulate needs the riscv64 build, and there is no {}; run scripts/run, or run "
      "scripts/install "
      "and build again, or set $RVVGEMM_RISCV64",
      places.back().string());
}

}  // namespace

std::vector<std::string> Tools::guest(const std::vector<std::string>& words) const {
  std::vector<std::string> command = emulator;
  command.insert(command.end(), words.begin(), words.end());
  return command;
}

Tools Tools::with_vlen(int vlen) const {
  Tools other = *this;
  other.emulator.back() += fmt::format(",vlen={}", vlen);  // the last setting counts
  return other;
}

std::filesystem::path own_folder() {
  std::error_code ignored;
  return std::filesystem::read_symlink("/proc/self/exe", ignored).parent_path();
}

std::filesystem::path support_folder() {
  return (own_folder() / RVVGEMM_SUPPORT_FROM_BIN).lexically_normal();
}

std::vector<std::filesystem::path> toolchain_folders() {
  return {environment("RVVGEMM_TOOLCHAIN").value_or(cache_folder() / "trixie"),
          home_folder() / ".cache/rvvgemm-tune/trixie"};
}

std::filesystem::path model_cache_folder() {
  std::error_code ignored;
  const bool has_place =
      environment("XDG_CACHE_HOME") || std::filesystem::is_directory(home_folder(), ignored);
  return has_place ? cache_folder() / "model" : "";
}

Tools find_tools(const Board& board) {
  if (!kHasSimulator) {
    throw InputError(
        "a riscv64 build models no board; do that on a PC, or configure with "
        "-DRVVGEMM_RISCV64_SIMULATES=ON");
  }
  std::vector<std::string> emulators;
  for (const std::filesystem::path& folder : toolchain_folders()) {
    emulators.push_back(folder / "usr/bin/qemu-riscv64");
  }
  emulators.insert(emulators.end(), {"qemu-riscv64", "qemu-riscv64-static"});
  const Found qemu = find_program("QEMU", emulators, kOldestQemu, "qemu-riscv64", "qemu-user");
  const Found mca =
      find_program("LLVM_MCA", {"llvm-mca-22", "llvm-mca"}, kOldestLlvm, "llvm-mca", "llvm-22");
  std::string beside = mca.program;
  if (const std::size_t at = beside.rfind("llvm-mca"); at != std::string::npos) {
    beside.erase(at + std::string_view("llvm-mc").size(), 1);
  }
  const Found disassembler =
      find_program("LLVM_MC", {beside, "llvm-mc-22"}, kOldestLlvm, "llvm-mc", "llvm-22");
  const std::string program = find_riscv64_build();
  return {
      .emulator = {qemu.program, "-cpu",
                   fmt::format("rv64,vext_spec=v1.0,vlen={},{}=true", board.vlen,
                               fmt::join(board.extensions, "=true,"))},
      .program = program,
      .probe_program = program + "-probe",
      .mca = mca.program,
      .disassembler = disassembler.program,
      .llvm_version = mca.version,
      .llvm_target = {"-mcpu=" + board.llvm_cpu, fmt::format("-mattr=+zicbop,+xsmtvdot,+{}",
                                                             fmt::join(board.extensions, ",+"))},
      .user_probe_program = program + "-probe"};
}

}  // namespace rvvtune
