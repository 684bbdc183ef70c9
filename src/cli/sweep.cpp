#include "cli/timing_options.h"
#include "output/run_files.h"

namespace rvvtune {
namespace {

// Each value once, in the order given. A range such as 1-4 stands for its numbers.
std::vector<std::string> parse_values(const Varied& varied, const std::string& list) {
  std::vector<std::string> values;
  for (const std::string& item : split_list("--vary " + varied.name, list)) {
    if (varied.is_size()) {
      for (const std::int64_t size :
           parse_integers("--vary " + varied.name, item, 1, rvvgemm::kMaxSize)) {
        add_once(values, std::to_string(size));
      }
    } else if (varied.name == "tile") {
      const Config config = with_setting({}, "tile=" + item);
      add_once(values, fmt::format("{}x{}v", config.tile_rows, config.lmul));
    } else {
      for (const int value : parameter_named(varied.name).parse_range(item)) {
        add_once(values, parameter_named(varied.name).text(value));
      }
    }
  }
  return values;
}

std::vector<Varied> parse_varied(const std::vector<std::string>& vary, const TimingOptions& given) {
  std::vector<std::string> names{"m", "n", "k", "tile"};
  std::ranges::transform(parameters(), std::back_inserter(names), &Parameter::name);
  std::vector<Varied> all;
  for (const std::string& word : vary) {
    const std::size_t equals = word.find('=');
    if (equals == std::string::npos) {
      throw InputError("--vary: \"{}\" is not a name and its values, such as kb=32,64,128", word);
    }
    std::string name = word.substr(0, equals);
    std::ranges::replace(name, '-', '_');
    Varied varied{names[choose("thing to vary", name, names)], {}};
    const auto clashes = [&varied](const std::string& macro) {
      return macro.starts_with(varied.name + "=");
    };
    if (std::ranges::count(all, varied.name, &Varied::name) != 0 ||
        std::ranges::any_of(given.kernel.macros, clashes) ||
        (varied.name == "threads" && given.threads)) {
      throw InputError("{} is given twice; list all its values in one --vary", varied.name);
    }
    varied.values = parse_values(varied, word.substr(equals + 1));
    all.push_back(std::move(varied));
  }
  if (all.empty() && given.kernel.macros.empty()) {
    throw InputError("there is nothing to vary; give --vary, such as --vary kb=32,64,128");
  }
  return all;
}

}  // namespace

int sweep_command(Command& command) {
  std::vector<std::string> vary;
  TimingOptions given;
  command.add("--vary", &vary, "NAME=LIST",
              "A parameter such as kb, threads or tile, or m, n or k, with its values; it may be "
              "given again");
  given.add_to(command, "0.5s a point",
               "The report, with the plot beside it (default: a new file in results/local)");
  command.parse();

  const std::vector<Varied> all = parse_varied(vary, given);
  const BenchRequest request = given.request();
  std::string title = "sweep";
  for (const Varied& varied : all) {
    title += "-" + varied.name;
    // A size that varies need not be given beside the other.
    WorkloadOptions& workload = given.workload;
    workload.n =
        varied.name == "n" && workload.k && !workload.n ? varied.values.front() : workload.n;
    workload.k =
        varied.name == "k" && workload.n && !workload.k ? varied.values.front() : workload.k;
  }
  Session session(given.simulate,
                  given.explain || given.simulate);  // the traffic is part of the explanation
  const ConfigChoice choice(session, given.config, parse_threads(given.threads));
  const Chosen chosen = given.choose_work(session, choice);

  const RunFiles files = sweep_files(
      given.output, title, session.inputs(chosen.source.get(), choice.as_input()), given.json);
  given.peer.start(session, chosen.jobs());

  Report report = run_sweep(session, chosen, choice, request, all);
  for (Result& result : report.results) {
    for (Measurement* timed :
         {&result.chosen, result.default_config ? &*result.default_config : &result.chosen}) {
      if (!given.explain && timed->modelled && timed->modelled->explanation) {
        timed->modelled->explanation->loop.clear();  // it is most of a result's bytes
      }
    }
  }
  return given.show(report, files.outputs,
                    report.results.empty()
                        ? std::vector<std::string>{"no point could run, so nothing is written"}
                        : files.save(report));
}

}  // namespace rvvtune
