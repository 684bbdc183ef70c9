#include "llama/launcher.h"

#include "input/words.h"
#include "llama/programs.h"
#include "llama/threads.h"

namespace rvvtune {
namespace {

// As the shell's $(...) gives it.
std::string output_of(const std::vector<std::string>& command) {
  const Finished finished = run_process(command);
  if (finished.status != 0) {
    throw_failure_of(command.front(), finished);
  }
  return finished.out.substr(0, finished.out.find('\n'));
}

}  // namespace

Launcher::Launcher(const Kit& kit, const Installation& llama, const EngineFacts& facts)
    : script_(read_file(kit.folder() / "integrations/ggml/run", kMostSettingsBytes)),
      settings_{{"programs", llama.programs},
                {"programs_were_on_path", llama.on_path ? "yes" : "no"},
                // Most programs of such an engine never look at GGML_BACKEND_PATH.
                {"loading", facts.linked_in ? "LD_PRELOAD" : "GGML_BACKEND_PATH"},
                {"entry", ""},
                {"affinity", output_of({"grep", "Cpus_allowed_list", "/proc/self/status"})}} {
  std::vector<std::string> sum{"sh", "-c", R"(cat "$@" 2>&1 | cksum)", "sh",
                               llama.programs / "llama-bench"};
  for (std::size_t index = 0; index < facts.libraries.size(); ++index) {
    const std::string& file = facts.libraries[index];
    settings_[fmt::format("library_{}", index + 1)] =
        sum.emplace_back(std::filesystem::absolute(file.empty() ? "/dev/null" : file));
  }
  settings_["checksum"] = output_of(sum);
}

void Launcher::move_to(const CoreClass& cores) {
  settings_["entry"] = cores.entry;
  cpus_ = cpus_in(cores.cpus);
}

std::string Launcher::text(bool with_back_end, const std::optional<EngineSide>& threads) const {
  constexpr std::string_view kPlace = "# @settings@\n";
  std::map<std::string, std::string> all = settings_;
  all["faster"] = with_back_end ? "yes" : "no";
  all["for_prefill"] = threads ? joined(options_for(threads->prefill), " ") : "";
  all["for_decode"] = threads ? joined(options_for(threads->decode), " ") : "";
  all["for_both"] = threads ? joined(options_for(threads->prefill, threads->decode), " ") : "";
  all["for_any_threads"] = threads && !threads->prefill.cpu_mask.empty()
                               ? fmt::format("--cpu-mask {} --cpu-strict 1", cpu_mask_of(cpus_))
                               : "";
  std::string lines;
  for (const auto& [name, value] : all) {
    lines += fmt::format("{}={}\n", name, shell_word(value));
  }
  return std::string(script_).replace(script_.find(kPlace), kPlace.size(), lines);
}

}  // namespace rvvtune
