#include "cli/commands.h"
#include "cli/file_names.h"
#include "cli/timing_options.h"
#include "export/formats.h"
#include "export/plot.h"
#include "run/console.h"

namespace rvvtune {
namespace {

struct SweepOptions : TimingOptions {
  std::vector<std::string> vary;
};

// Each value once, in the order given. A range such as 1-4 stands for its numbers.
std::vector<std::string> parse_values(const Varied& varied, const std::string& list) {
  std::vector<std::string> values;
  const auto add = [&values](const std::string& value) {
    values.insert(values.end(), std::ranges::count(values, value) == 0 ? 1 : 0, value);
  };
  for (const std::string& item : split_list("--vary " + varied.name, list)) {
    if (varied.is_size()) {
      for (const std::int64_t size :
           parse_integers("--vary " + varied.name, item, 1, rvvgemm::kMaxSize)) {
        add(std::to_string(size));
      }
    } else if (varied.name == "tile") {
      const Config config = with_setting({}, "tile=" + item);
      add(fmt::format("{}x{}v", config.tile_rows, config.lmul));
    } else {
      for (const int value : parameter_named(varied.name).parse_range(item)) {
        add(parameter_named(varied.name).text(value));
      }
    }
  }
  return values;
}

std::vector<Varied> parse_varied(const SweepOptions& given) {
  std::vector<std::string> names{"m", "n", "k", "tile"};
  std::ranges::transform(parameters(), std::back_inserter(names), &Parameter::name);
  std::vector<Varied> all;
  for (const std::string& word : given.vary) {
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

int sweep(SweepOptions given) {
  constexpr const char* kThePlot = "the plot";
  SweepRequest request{parse_varied(given), given.request()};
  std::string title = "sweep";
  for (const Varied& varied : request.varied) {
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
  const ConfigChoice choice(session, given.config.value_or("default"),
                            parse_threads(given.threads));
  const auto [kernel, chosen] = given.choose_work(session, choice);
  request.kernel = kernel.get();

  const std::string file = given.output ? *given.output : unused_stem(local_base(title)) + ".json";
  const Given plot = names_a_file(file) ? Given(without(".json", file) + ".svg") : std::nullopt;
  if (plot) {
    require_replaceable(*plot, kPlotOpening, "plot of this program's", "--output");
  }
  const Outputs outputs(
      {{kTheReport, file}, {kThePlot, plot}},
      with_files_of({chosen.source.get()},
                    {{kTheProfile, session.profile_file()},
                     given.kernel.as_input(),
                     {"the report of --config", choice.is_report() ? given.config : std::nullopt}}),
      given.json);
  given.peer.start(session, chosen.jobs());

  const Report report = run_sweep(session, chosen, choice, request);
  if (report.results.empty()) {
    const int status = given.show(report, outputs);
    print_note("no point could run, so nothing is written");
    return status;
  }
  outputs.write({{kTheReport, report_text(report)}, {kThePlot, svg_plot(report)}});
  const int status = given.show(report, outputs);
  print_note("report: " + file);
  if (plot) {
    print_note("plot: " + *plot);
  }
  return status;
}

}  // namespace

Command add_sweep(CLI::App& command) {
  const auto given = std::make_shared<SweepOptions>();
  command
      .add_option("--vary", given->vary,
                  "A parameter such as kb, threads or tile, or m, n or k, with its values; it may "
                  "be given again")
      ->type_name("NAME=LIST")
      ->allow_extra_args(false);
  given->add_to(command, "0.5s a point");
  command.get_option("--output")
      ->description("The report, with the plot beside it (default: a new file in results/local)");
  return [given] { return sweep(*given); };
}

}  // namespace rvvtune
