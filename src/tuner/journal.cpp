#include "tuner/journal.h"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <cerrno>
#include <climits>
#include <system_error>

#include "input/difference.h"
#include "input/error.h"
#include "input/record.h"

namespace rvvtune {
namespace {

constexpr int kJournalVersion = 1;
constexpr std::string_view kFinishedEnding = "\"finished\":true}\n";

std::string line_of(const Json& json) { return json_text(json, -1) + '\n'; }

}  // namespace

// It delegates so that the destructor closes the file if it throws.
Journal::Journal(std::filesystem::path path, const TunedRun& run, bool resume) : Journal() {
  path_ = std::move(path);
  open_locked();
  std::string text = read_file(path_, kMostReportBytes);
  const bool torn_start = !text.empty() && text.find('\n') == std::string::npos;
  text.erase(text.rfind('\n') + 1);
  if (resume && !text.empty()) {
    read_back(text, run);
  } else {
    if (resume) {
      notes_.push_back(
          fmt::format("{} holds nothing to resume, so the search starts anew", path_.string()));
    }
    if (torn_start || (!text.empty() && !text.ends_with(kFinishedEnding))) {
      set_aside();
    }
    text.clear();
  }
  std::filesystem::resize_file(path_, text.size());
  if (text.empty()) {
    append(line_of({{"journal_version", kJournalVersion}, {"run", json_of(run)}}));
  }
}

Journal::~Journal() {
  if (descriptor_ >= 0) {
    close(descriptor_);
  }
}

void Journal::open_locked() {
  descriptor_ = open(path_.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666);
  if (descriptor_ < 0) {
    const int error = errno;
    throw_for_errno(error, fmt::format("{}: cannot write the journal: {}", path_.string(),
                                       std::generic_category().message(error)));
  }
  if (flock(descriptor_, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
    throw InputError(
        "{}: another run is writing this journal; wait for it, or give another --output",
        path_.string());
  }
}

void Journal::set_aside() {
  std::filesystem::path aside;
  for (int number = 1; aside.empty() || std::filesystem::exists(aside); ++number) {
    aside = fmt::format("{}.{}", path_.string(), number);
  }
  std::filesystem::rename(path_, aside);
  notes_.push_back(
      fmt::format("an unfinished journal was moved to {}; --resume would have carried on from it",
                  aside.string()));
  close(descriptor_);
  open_locked();
}

void Journal::read_back(std::string_view text, const TunedRun& run) {
  for (std::size_t number = 1; !text.empty(); ++number) {
    const std::string_view line = text.substr(0, text.find('\n') + 1);
    text.remove_prefix(line.size());
    if (line.find_first_not_of(" \t\r\n") == std::string_view::npos) {
      continue;
    }
    const std::string origin = fmt::format("{}, line {}", path_.string(), number);
    const Json json = parse_json(line, origin);
    const Field field(json, origin);
    if (number == 1) {
      if (const auto version = field["journal_version"].integer(1, INT_MAX);
          version > kJournalVersion) {
        throw InputError("{}: journal version {} is newer than this program; upgrade it", origin,
                         version);
      }
      if (const auto difference = first_difference(field["run"].json(), json_of(run))) {
        throw InputError(
            "{} is from another run: {} was {} and is now {}; drop --resume to start anew",
            path_.string(), difference->path, difference->first, difference->second);
      }
      continue;
    }
    seconds_spent_ = field["seconds"].number();
    const auto index = [&](std::string_view key) {
      return static_cast<std::size_t>(field[key].integer(0, INT_MAX));
    };
    if (const auto trial = field.find("trial")) {
      trials_[index("weight")].push_back({index("job"), read_as<Trial>(*trial)});
      ++resumed_trials_;
    } else if (const auto results = field.find("results")) {
      Finished& finished = results_[index("weight")] = {read_as<std::vector<Result>>(*results), {}};
      RecordReader{field}("budget_seconds", finished.limits.seconds);
      RecordReader{field}("most_trials", finished.limits.trials);
    } else if (const auto placement = field.find("placement")) {
      placement_ = static_cast<Placement>(parameter_named("placement").read(*placement));
    }
  }
}

std::vector<Journal::Entry> Journal::trials_of(std::size_t weight) const {
  const auto found = trials_.find(weight);
  return found == trials_.end() ? std::vector<Entry>() : found->second;
}

std::optional<Journal::Finished> Journal::results_of(std::size_t weight) const {
  const auto found = results_.find(weight);
  return found == results_.end() ? std::nullopt : std::optional(found->second);
}

std::string Journal::trial_line(double seconds, std::size_t weight, const Entry& entry) {
  return line_of({{"seconds", seconds},
                  {"weight", weight},
                  {"job", entry.job},
                  {"trial", json_of(entry.trial)}});
}

void Journal::add_trial(double seconds, std::size_t weight, const Entry& entry) {
  append(trial_line(seconds, weight, entry));
}

void Journal::add_placement(double seconds, Placement placement) {
  append(line_of({{"seconds", seconds},
                  {"placement", parameter_named("placement").json(static_cast<int>(placement))}}));
}

// JSON has no infinity, so that is written as null.
void Journal::add_results(double seconds, std::size_t weight, const Finished& finished) {
  append(line_of({{"seconds", seconds},
                  {"weight", weight},
                  {"budget_seconds", finished.limits.seconds},
                  {"most_trials", finished.limits.trials},
                  {"results", json_of(finished.results)}}));
  fdatasync(descriptor_);  // which fails harmlessly without a file
}

void Journal::finish(double seconds) {
  append(line_of({{"seconds", seconds}, {"finished", true}}));
}

void Journal::append(const std::string& line) {
  errno = ENOSPC;  // what a short write means
  if (descriptor_ >= 0 && write(descriptor_, line.data(), line.size()) != std::ssize(line)) {
    throw std::runtime_error(
        fmt::format("{}: cannot write the journal: {}; free some room and add --resume",
                    path_.string(), std::generic_category().message(errno)));
  }
}

}  // namespace rvvtune
