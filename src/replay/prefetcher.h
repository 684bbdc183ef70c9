// The hardware prefetcher's table of streams: runs of evenly spaced lines that a core is reading.
#pragma once

#include "replay/cache.h"

namespace rvvtune {

class Prefetcher {
 public:
  struct Run {
    Line last = 0;
    Line stride = 1;
    Line length = 0;
    Line in_l1 = 0;  // the lines after the last that have been asked for
    Line in_l2 = 0;
    std::uint64_t used = 0;
    bool interleaved = false;  // another run, or a miss, came between its last two lines
  };

  Prefetcher(std::size_t streams, std::size_t lines_to_start, std::size_t longest_stride)
      : runs_(streams), lines_to_start_(lines_to_start), longest_stride_(longest_stride) {}

  // Gives the run that the line continues, if that is now long enough to fetch ahead in. Such a run
  // may skip lines that it has already asked for.
  Run* note(Line line, bool missed) {
    for (Run& run : runs_) {
      const Line distance = line - run.last;
      if (distance - 1 >= std::max(run.in_l1, Line{1}) * run.stride || run.length == 0) {
        continue;
      }
      if (const Line steps = distance == run.stride ? 1 : distance / run.stride;
          steps * run.stride == distance) {
        run.last = line;
        run.in_l1 -= std::min(run.in_l1, steps);
        run.in_l2 -= std::min(run.in_l2, steps);
        run.interleaved = run.used != uses_;
        run.used = ++uses_;
        return ++run.length >= lines_to_start_ ? &run : nullptr;
      }
    }
    if (missed) {
      ++uses_;
      start_run(line);
    }
    return nullptr;
  }

 private:
  // A miss shortly after the line of a run that is not yet followed gives that run its stride. Any
  // other takes the place of the run that was used least recently.
  void start_run(Line line) {
    const auto distance = [&](const Run& run) {
      const bool learning = run.length != 0 && run.length < lines_to_start_ && run.last != line;
      return learning ? line - run.last : UINT32_MAX;
    };
    if (Run& nearest = *std::ranges::min_element(runs_, {}, distance);
        distance(nearest) <= longest_stride_) {
      nearest = {.last = line, .stride = distance(nearest), .length = 2, .used = uses_};
    } else {
      *std::ranges::min_element(runs_, {}, &Run::used) = {.last = line, .length = 1, .used = uses_};
    }
  }

  std::vector<Run> runs_;
  std::size_t lines_to_start_;
  std::size_t longest_stride_;
  std::uint64_t uses_ = 0;
};

}  // namespace rvvtune
