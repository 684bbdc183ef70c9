#include <cstdlib>
#include <new>

#include "cli/commands.h"
#include "input/error.h"
#include "output/console.h"
#include "run/signals.h"

namespace rvvtune {
namespace {

// The first is the default.
constexpr std::array kCommands{
    CommandEntry{"tune",
                 "Search for the fastest configs, and write a report, a tuning file and a header "
                 "(the default)",
                 "tune --model model.gguf --budget 5m --output model.json", tune_command},
    CommandEntry{"deploy",
                 "Make llama.cpp faster for one model on this machine, and show by how much",
                 "deploy --model model.gguf --llama ~/llama.cpp --output fast", deploy_command},
    CommandEntry{"bench", "Time one config, or your own kernel, beside the baselines",
                 "bench --m 64 --n 2048 --k 1536 --dtype fp16 --config kb=128", bench_command},
    CommandEntry{"sweep", "Vary some parameters or sizes, hold the rest, and plot the speed",
                 "sweep --phase prefill --vary kb=32,64,128,256 --vary threads=1,4,8",
                 sweep_command},
    CommandEntry{"verify", "Check kernels against an FP64 reference", "verify --model model.gguf",
                 verify_command},
    CommandEntry{"info", "Show the machine, and which counters work", "info --json", info_command},
    CommandEntry{"shapes", "List a model's linear layers", "shapes --model model.gguf",
                 shapes_command},
    CommandEntry{"model", "Run all linear layers of a forward pass, and show where the time goes",
                 "model --model qwen --dtype bf16,q4_0 --memory 4G", model_command},
    CommandEntry{"compare", "Fail if a report is slower than a baseline",
                 "compare base.json new.json", compare_command},
    CommandEntry{"merge", "Join shards or separate runs into one report, tuning file and header",
                 "merge shard-1.json shard-2.json --output all.json", merge_command},
    CommandEntry{"export", "Turn a report into a tuning file, a header, a table, a plot or a page",
                 "export report.json --format markdown", export_command},
    CommandEntry{"calibrate",
                 "Measure this machine's clock and memory, as a profile for --simulate",
                 "calibrate --output my-board.json", calibrate_command},
    CommandEntry{"check-model", "Show the model's error for each result of a report from a board",
                 "check-model board.json", check_model_command},
};

int status_of_program(int argc, char** argv) {
  try {
    open_console();
    settle_signals(argc, argv);
    return run_command_line(kCommands, this_build().version, {argv + 1, argv + argc});
  } catch (const InputError& error) {
    print_error(error.what());
    return kExitBadInput;
  } catch (const std::filesystem::filesystem_error& error) {
    print_error(error.what());
    return is_machine_fault(error.code().value()) ? kExitToolFailed : kExitBadInput;
  } catch (const std::bad_alloc&) {
    print_error("out of memory; choose a smaller problem");
    return kExitToolFailed;
  } catch (const std::exception& error) {
    print_error(error.what());
    return kExitToolFailed;
  }
}

bool main_returned = false;

// libgomp calls exit(1) when it cannot start a thread, and 1 would be read as a regression.
void correct_foreign_exit() {
  if (!main_returned) {
    std::_Exit(kExitToolFailed);
  }
}

}  // namespace
}  // namespace rvvtune

int main(int argc, char** argv) {
  static_cast<void>(std::atexit(rvvtune::correct_foreign_exit));
  const int status = rvvtune::status_of_program(argc, argv);
  rvvtune::main_returned = true;
  return status;
}
