#include "userkernel/kit.h"

#include <fstream>

#include "machine/subprocess.h"

namespace rvvtune {
namespace {

std::vector<std::string> lines_of(const std::filesystem::path& path) {
  std::vector<std::string> lines;
  std::ifstream file(path);
  for (std::string line; std::getline(file, line);) {
    lines.push_back(line);
  }
  return lines;
}

std::filesystem::path find_kit(const std::optional<Tools>& tools, std::string_view needs) {
  const std::filesystem::path installed =
      (tools ? std::filesystem::path(tools->program).parent_path() : support_folder()) / "kit";
  for (const std::filesystem::path& folder :
       {installed, tools ? installed : own_folder() / "kit"}) {
    if (std::filesystem::exists(folder / "compiler")) {
      return folder;
    }
  }
  throw InputError(
      "{} needs the libraries in {}; install the whole package, or run it from a checkout", needs,
      installed.string());
}

// The kit names the compiler that made it. An unpacked cross compiler needs its own root.
std::vector<std::string> find_compiler(const std::filesystem::path& kit, bool native,
                                       std::string_view needs) {
  const std::string name = lines_of(kit / "compiler").at(0);
  std::vector<std::vector<std::string>> candidates;
  for (const std::filesystem::path& root : toolchain_folders()) {
    candidates.push_back({root / "usr/bin" / name, "--sysroot=" + root.string()});
  }
  candidates.push_back({name});
  std::string wanted = name;
  if (native) {
    candidates.push_back({"c++"});
  }
  if (const Given named = environment("RVVGEMM_CXX")) {
    candidates = {{wanted = *named}};
  }
  for (const std::vector<std::string>& candidate : candidates) {
    if (run_process({candidate.front(), "--version"}).status == 0) {
      return candidate;
    }
  }
  throw InputError("{} needs a compiler, and {} does not run; install it, or set $RVVGEMM_CXX",
                   needs, wanted);
}

// A compiler has one exit status for a fault in the source and for one of the machine, so only its
// words tell them apart. These are those of GCC, Clang, the linker and the C library.
bool machine_failed_compiler(const Finished& finished) {
  constexpr std::array kSigns{"signal terminated program",
                              "terminated with signal",
                              "unable to execute command",
                              "No space left on device",
                              "Disk quota exceeded",
                              "File too large",
                              "Input/output error",
                              "memory exhausted",
                              "out of memory",
                              "Cannot allocate memory",
                              "Resource temporarily unavailable"};
  return finished.status > kSignalled || std::ranges::any_of(kSigns, [&](const char* sign) {
           return finished.err.find(sign) != std::string::npos;
         });
}

}  // namespace

Kit::Kit(const std::optional<Tools>& tools, std::string_view needs)
    : folder_(find_kit(tools, needs)),
      simulates_(tools.has_value()),
      compiler_(find_compiler(folder_, !simulates_, needs)) {}

void Kit::run_compiler(const std::vector<std::string>& words, const char* flags_file) const {
  std::vector<std::string> command{"env", "LC_ALL=C"};
  command.insert(command.end(), compiler_.begin(), compiler_.end());
  command.insert(command.end(), words.begin(), words.end());
  if (flags_file != nullptr) {
    std::ranges::move(lines_of(folder_ / flags_file), std::back_inserter(command));
  }
  if (const Finished finished = run_process(command); finished.status != 0) {
    if (machine_failed_compiler(finished)) {
      throw_failure_of(compiler_.front(), finished);
    }
    throw KernelFault(KernelStatus::not_compiled, finished.err);
  }
}

void Kit::build(const std::string& file, const Settings& macros,
                const std::filesystem::path& folder) const {
  if (!std::filesystem::exists(folder_ / "runner.a")) {
    throw InputError("--kernel needs {}/runner.a; use scripts/run, or build the target whole-tool",
                     folder_.string());
  }
  const std::string object = folder / "tile.o";
  std::vector<std::string> words{"-I", folder_ / "include",
                                 "-o", object,
                                 "-x", is_assembly(file) ? "assembler-with-cpp" : "c++",
                                 "-c", file.find_first_of("-@") == 0 ? "./" + file : file};
  for (const auto& [name, value] : macros) {
    words.push_back(fmt::format("-D{}={}", name, value));
  }
  run_compiler(words, "compile-flags");
  run_compiler({"-o", folder / "runner", object, folder_ / "runner.a", "-L", folder_},
               "link-flags");
  if (simulates_) {  // as src/CMakeLists.txt links it
    run_compiler({"-o", folder / "probe", object, folder_ / "probe.a", "-L", folder_,
                  "-Wl,--wrap=__register_frame_info"},
                 "link-flags");
  }
}

}  // namespace rvvtune
