// Reads a tuning file. It is words, and # starts a comment:
//
//   rvvgemm-tuning 2
//   core SpacemiT+X60  vlen 256  cores 8  placement compact
//   entry bf16  bf16 0 2048 1536  32 panels  2 8  default
//   entry bf16  bf16 0 2048 1536  32 panels  9 any  direct 6 4 64 64 8 0 8
//   race q4_0 0 2048 1536  engine
//   checksum ...
//
// In the core's name, + is a space and %XX is any byte. An entry has the activations, the weight,
// the layout, the first and last M, and the schedule in the order of rvvgemm_schedule. One that
// names a method or a dtype of a later release is not used. A race says who multiplies a weight.
//
// The checksum is the 32-bit FNV-1a of the words before it, each followed by one space. So
// comments, line ends and a byte order mark do not matter.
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
