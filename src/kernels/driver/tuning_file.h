// Reads a tuning file, whose format is in docs/reports.md.
#pragma once

#include <string_view>

#include "formats/format.h"

namespace rvvgemm {

inline constexpr std::string_view kTuningFileOpening = "rvvgemm-tuning";
inline constexpr int kTuningFileVersion = 2;  // which adds races; a file without any is version 1

// Indexed by rvvgemm_race::leave_to_engine.
inline constexpr std::array kRaceWinnerNames{"ours", "engine"};

// FNV-1a of the words, each followed by a space. Comments and line ends therefore do not count.
std::uint32_t tuning_checksum(std::string_view text);

Status parsed_tuning_size(std::string_view text, std::size_t& bytes);
Status parse_tuning(std::string_view text, void* buffer, std::size_t bytes,
                    const rvvgemm_tuning*& tuning);

}  // namespace rvvgemm
