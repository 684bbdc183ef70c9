// What a core does to memory, as the replay reads it. It knows nothing of kernels.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <initializer_list>
#include <vector>

namespace rvvtune {

enum class Access : std::uint8_t { load, store, strided_store, prefetch };

// `pieces` runs of `bytes`, each `stride` after the one before.
struct Stream {
  Access access;
  std::uintptr_t start;
  std::size_t bytes;
  std::size_t pieces = 1;
  std::size_t stride = 0;
};

// Costs are kept apart for this many parts of a program, such as its routines.
inline constexpr std::size_t kParts = 4;

// A loop that takes `cycles` if all its loads hit L1, and goes evenly through each of its streams.
// It stands for `weight` such loops, of which the others are not replayed.
struct Loop {
  double cycles;
  double weight;
  std::size_t part;
  std::size_t streams_end;  // in its batch; they begin where the last loop's end
};

struct Batch {
  std::vector<Loop> loops;
  std::vector<Stream> streams;
  double weight = 1;  // these two are for the loops that are added next
  std::size_t part = 0;

  void add(double cycles, std::initializer_list<Stream> list = {}) {
    streams.insert(streams.end(), list);
    loops.push_back({cycles, weight, part, streams.size()});
  }

  void add_to_last(const Stream& stream) {
    streams.push_back(stream);
    ++loops.back().streams_end;
  }
};

// A core's work. Each call adds the next few loops, or returns false if there are no more.
using Program = std::function<bool(Batch&)>;

// The weights with which to replay `count` iterations that are all alike. The first `warm_up` fill
// the caches, the next `steady` stand for the rest, and those get 0.
inline std::vector<double> stretch_weights(std::size_t count, std::size_t warm_up,
                                           std::size_t steady) {
  std::vector<double> weights(count, 1);
  for (std::size_t i = warm_up; i < count && warm_up + steady < count; ++i) {
    weights[i] = i < warm_up + steady
                     ? static_cast<double>(count - warm_up) / static_cast<double>(steady)
                     : 0;
  }
  return weights;
}

}  // namespace rvvtune
