#include "output/outputs.h"

#include <algorithm>

#include "export/formats.h"
#include "output/console.h"

namespace rvvtune {
namespace {

// A report, a trace, a header, a tuning file or a plot.
bool is_partial(std::string_view text) {
  const std::array<std::string_view, 5> marks{R"("interrupted": true)", R"("interrupted":true)",
                                              kPartialHeaderLine, kPartialTuningLine,
                                              kPartialPlotLine};
  return std::ranges::any_of(
      marks, [text](std::string_view mark) { return text.find(mark) != std::string_view::npos; });
}

void keep_if_complete(const std::filesystem::path& path) {
  const std::string text = std::filesystem::exists(path) ? read_file(path, kMostReportBytes) : "";
  if (text.empty() || is_partial(text)) {
    return;
  }
  const std::string last = path.extension();
  const std::string extension = contains(kOwnExtensions, last) ? last : "";
  const std::string stem = path.string().substr(0, path.string().size() - extension.size());
  std::string kept;
  for (int number = 1; kept.empty() || std::filesystem::exists(kept); ++number) {
    kept = fmt::format("{}.complete{}{}", stem, number == 1 ? "" : fmt::format("-{}", number),
                       extension);
  }
  Destination(kept).write(text);
  print_note(
      fmt::format("note: {} was from a complete run, and is kept as {}", path.string(), kept));
}

}  // namespace

Outputs::Outputs(const std::vector<NamedFile>& outputs,
                 const std::vector<NamedFile>& protected_files, bool json)
    : json_(json) {
  for (const auto& [role, name] : outputs) {
    if (!name) {
      continue;
    }
    const Destination place(*name);
    for (const NamedFile& other : protected_files) {
      if (other.name && place.reaches(*other.name)) {
        throw InputError("{} is {}, and {} would destroy it; name another file", *name, other.role,
                         role);
      }
    }
    for (const auto& [other_role, other] : by_role_) {
      if ((place.is_stdout() && other.is_stdout()) || place.reaches(other.name()) ||
          other.reaches(place.name())) {
        throw InputError("{} would hold both {} and {}; name two files", *name, role, other_role);
      }
    }
    if (place.is_stdout()) {
      if (json && role != outputs.front().role) {
        throw InputError("stdout would hold both {} and what --json prints; name a file", role);
      }
      json_ = false;
      send_results_to_stderr();
    }
    by_role_.emplace_back(role, place);
  }
  if (!stdout_is_open()) {
    if (!outputs.front().name) {
      throw InputError("stdout is closed, so the result would be lost; give --output");
    }
    json_ = false;
    send_results_to_stderr();
  }
  std::ranges::stable_partition(by_role_, [](const auto& one) { return one.second.is_file(); });
}

Given Outputs::name_of(const std::string& role) const {
  const auto found = std::ranges::find(by_role_, role, &decltype(by_role_)::value_type::first);
  return found == by_role_.end() ? std::nullopt : Given(found->second.name());
}

void Outputs::write(const std::map<std::string, std::string>& texts) const {
  std::vector<std::function<void()>> last_steps;
  for (const auto& [role, place] : by_role_) {
    if (const auto text = texts.find(role); text != texts.end()) {
      if (place.is_file() && is_partial(text->second)) {
        keep_if_complete(place.name());
      }
      last_steps.push_back(place.prepare(text->second));
    }
  }
  for (const auto& finish : last_steps) {
    finish();
  }
}

std::vector<NamedFile> with_files_of(const Model* model, std::vector<NamedFile> others) {
  for (const std::string& file : model != nullptr ? model->files : std::vector<std::string>()) {
    const bool is_config = !model->has_weights || file.ends_with("config.json");
    others.push_back({is_config ? "the model's config" : "the model's checkpoint", file});
  }
  return others;
}

}  // namespace rvvtune
