#include "result/points.h"

namespace rvvtune {

std::vector<Settings> points_of(const std::vector<Varied>& varied) {
  constexpr std::size_t kMostPoints = 1000;
  std::vector<Settings> points{{}};
  for (const Varied& one : varied) {
    if (points.size() * one.values.size() > kMostPoints) {
      throw InputError("with the values of {}, there are more than {} points; give fewer", one.name,
                       kMostPoints);
    }
    std::vector<Settings> more;
    for (const Settings& point : points) {
      for (const std::string& value : one.values) {
        more.emplace_back(point)[one.name] = value;
      }
    }
    points = std::move(more);
  }
  return points;
}

bool is_macro(const std::string& name, const std::string& value) {
  const auto consists_of = [](std::string_view text, std::string_view signs) {
    return !text.empty() && std::ranges::all_of(text, [signs](char letter) {
      return std::isalnum(static_cast<unsigned char>(letter)) != 0 ||
             signs.find(letter) != std::string_view::npos;
    });
  };
  return consists_of(name, "_") && (name.front() < '0' || name.front() > '9') &&
         consists_of(value, "_.+-:");
}

std::string describe(const Settings& settings) {
  return joined(mapped(settings, [](const auto& one) { return one.first + "=" + one.second; }),
                " ");
}

Interval time_ratio(const Problem& problem, const Measurement& timed,
                    const Problem& reference_problem, const Measurement& reference) {
  Interval ratio = median_interval(paired_ratios(timed.samples_ns, reference.samples_ns));
  if (timed.modelled && reference.modelled) {
    for (const double one :
         paired_ratios(timed.modelled->varied_ns, reference.modelled->varied_ns)) {
      ratio = {ratio.median, std::min(ratio.low, one), std::max(ratio.high, one)};
    }
  }
  const double work = problem.macs() / reference_problem.macs();
  return {ratio.median / work, ratio.low / work, ratio.high / work};
}

const KernelPoint* KernelRecord::winner() const {
  const auto best = std::ranges::max_element(points, {}, &KernelPoint::speed_up);
  return best != points.end() && best->speed_up ? &*best : nullptr;
}

std::string first_error(const std::string& words) {
  const std::size_t error = std::min(words.find("error"), words.find("undefined reference"));
  const std::size_t start = error == std::string::npos ? 0 : error;
  return words.substr(start, words.find('\n', start) - start);
}

}  // namespace rvvtune
