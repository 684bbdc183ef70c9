#include "adapter/profile.h"

#include <array>
#include <iomanip>
#include <map>
#include <mutex>

#include "adapter/say.h"
#include "adapter/setting.h"

namespace rvvgemm::adapter {
namespace {

// After a longer pause, the engine was waiting for its user or loading something.
constexpr auto kLongestPause = std::chrono::seconds(1);

struct Spent {
  std::int64_t calls = 0;
  Clock::duration time{};
};

struct Phase {
  std::map<std::pair<std::string, std::string>, Spent> by_layer_and_kernel;
  Clock::duration between_calls{};
  Clock::duration whole{};
};

void print(const char* name, const Phase& phase) {
  const auto row = [&](const std::string& layer, const std::string& kernel, const Spent& spent) {
    const std::chrono::duration<double, std::milli> time = spent.time;
    say(std::left, std::setw(8), name, std::setw(18), layer, ' ', std::setw(36), kernel, std::right,
        std::setw(8), spent.calls, std::fixed, std::setprecision(1), std::setw(10), time.count(),
        " ms", std::setw(6), 100 * time / phase.whole, '%');
  };
  for (const auto& [key, spent] : phase.by_layer_and_kernel) {
    row(key.first, key.second, spent);
  }
  if (!phase.by_layer_and_kernel.empty()) {
    row("(the rest)", "attention, norms and the engine", {0, phase.between_calls});
  }
}

struct Profile {
  std::mutex mutex;
  Phase prefill;
  Phase decode;
  const Phase* last_phase = nullptr;
  Clock::time_point last_end;

  ~Profile() {
    say("profile: each layer's kernel, calls, time and share of its phase; decode is M=1");
    print("prefill", prefill);
    print("decode", decode);
  }
};

}  // namespace

bool is_profiling() {
  static const bool profiling =
      setting("RVVGEMM_PROFILE") != nullptr && std::string_view(setting("RVVGEMM_PROFILE")) != "0";
  return profiling;
}

void record_call(const std::string& layer, const rvvgemm_weight& weight, const rvvgemm_call& call,
                 Clock::time_point start) {
  const Clock::time_point end = Clock::now();
  std::array<char, RVVGEMM_NAME_BYTES> kernel{};
  rvvgemm_kernel_name(&weight, &call, kernel.data());

  static Profile profile;
  const std::scoped_lock lock(profile.mutex);
  Phase& phase = call.m == 1 ? profile.decode : profile.prefill;
  Spent& spent = phase.by_layer_and_kernel[{layer, kernel.data()}];
  ++spent.calls;
  spent.time += end - start;
  phase.whole += end - start;
  if (const Clock::duration pause = start - profile.last_end;
      profile.last_phase == &phase && pause > Clock::duration() && pause < kLongestPause) {
    phase.between_calls += pause;
    phase.whole += pause;
  }
  profile.last_phase = &phase;
  profile.last_end = Clock::now();
}

}  // namespace rvvgemm::adapter
