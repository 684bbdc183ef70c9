// How a mixture of experts spreads a batch of tokens. The programs that the simulator traces
// include this too, so it needs only the standard library.
#pragma once

#include <algorithm>
#include <cstdint>
#include <numeric>
#include <random>
#include <vector>

namespace rvvtune {

inline constexpr std::int64_t kMostExperts = 1 << 20;

// A dense layer has no experts.
struct Routing {
  std::int32_t experts = 0;
  std::int32_t chosen = 0;  // by each token
  bool own_rows = false;    // X has a row for each of a token's experts, and not one for them all

  auto operator<=>(const Routing&) const = default;

  [[nodiscard]] bool is_dense() const { return experts == 0; }
  [[nodiscard]] double share() const {  // of the tokens, that an expert gets
    return is_dense() ? 1 : static_cast<double>(chosen) / experts;
  }
  [[nodiscard]] std::int64_t y_rows(std::int64_t tokens) const {
    return is_dense() ? tokens : tokens * chosen;
  }
  [[nodiscard]] std::int64_t x_rows(std::int64_t tokens) const {
    return own_rows ? y_rows(tokens) : tokens;
  }
};

// The seeded choices of a router without favourites, which are the same on every machine. Experts
// that no token chooses are left out, and the others are numbered as they are first chosen.
struct Routes {
  Routes(const Routing& routing, std::int64_t tokens) {
    std::mt19937 random;  // NOLINT(cert-msc32-c,cert-msc51-cpp,bugprone-random-generator-seed)
    std::vector<std::size_t> order(static_cast<std::size_t>(routing.experts));
    std::iota(order.begin(), order.end(), 0);
    std::vector<std::size_t> numbers(order.size(), SIZE_MAX);
    for (std::int32_t row = 0; row < tokens * routing.chosen; ++row) {
      const auto choice = static_cast<std::size_t>(row % routing.chosen);
      std::swap(order[choice], order[choice + random() % (order.size() - choice)]);
      std::size_t& number = numbers[order[choice]];
      if (number == SIZE_MAX) {
        number = experts.size();
        experts.emplace_back();
      }
      ids.push_back(static_cast<std::int32_t>(number));
      experts[number].x_rows.push_back(routing.own_rows ? row : row / routing.chosen);
      experts[number].y_rows.push_back(row);
    }
  }

  struct Rows {
    std::vector<std::int32_t> x_rows;
    std::vector<std::int32_t> y_rows;
  };

  std::vector<std::int32_t> ids;  // the expert of each row of Y, token after token
  std::vector<Rows> experts;
};

}  // namespace rvvtune
