#include "adapter/tuning.h"

#include <cerrno>
#include <cstring>
#include <fstream>
#include <vector>

#include "adapter/say.h"
#include "adapter/setting.h"

namespace rvvgemm::adapter {
namespace {

// Far above any tuning file, so that a model named by mistake is not read whole.
constexpr std::size_t kMostBytes = 4 << 20;

std::string describe(const rvvgemm_machine& machine) {
  return printable(machine.core) + " with VLEN " + std::to_string(machine.vlen) + " and " +
         std::to_string(machine.cores) + " cores";
}

const rvvgemm_tuning* load(const char* path, std::vector<std::byte>& storage) {
  const auto give_up = [path](const std::string& reason) {
    say(path, ": ", reason, ". All layers use default.");
    return nullptr;
  };
  std::string text(kMostBytes, '\0');
  std::ifstream file(path, std::ios::binary);
  if (!file.read(text.data(), std::ssize(text)) && !file.eof()) {
    return give_up(std::strerror(errno));
  }
  text.resize(static_cast<std::size_t>(file.gcount()));

  std::size_t bytes = 0;
  if (const rvvgemm_status status = rvvgemm_parsed_tuning_size(text.data(), text.size(), &bytes);
      status != RVVGEMM_OK) {
    return give_up(rvvgemm_status_string(status));
  }
  storage.resize(bytes);
  const rvvgemm_tuning* tuning = nullptr;
  if (rvvgemm_parse_tuning(text.data(), text.size(), storage.data(), bytes, &tuning) ==
      RVVGEMM_UNTUNED_MACHINE) {
    return give_up("it was tuned on " + describe(tuning->machine) + ", and this machine is " +
                   describe(rvvgemm_this_machine()));
  }
  return tuning;
}

}  // namespace

const rvvgemm_tuning* loaded_tuning() {
  static std::vector<std::byte> storage;
  static const rvvgemm_tuning* const tuning = [] {
    const char* const path = setting("RVVGEMM_TUNING");
    return path != nullptr ? load(path, storage) : nullptr;
  }();
  return tuning;
}

std::span<const rvvgemm_race> loaded_races() {
  const rvvgemm_tuning* const tuning = loaded_tuning();
  if (tuning == nullptr || tuning->version != RVVGEMM_TUNING_VERSION_3) {
    return {};
  }
  const auto* const raced = reinterpret_cast<const rvvgemm_tuning_v3*>(tuning);
  return {raced->races, raced->race_count};
}

rvvgemm_layout layout_for(const rvvgemm_shape& shape) {
  rvvgemm_layout layout{};
  rvvgemm_tuned_layout(loaded_tuning(), &shape, &layout);  // packing refuses a bad shape
  return layout;
}

}  // namespace rvvgemm::adapter
