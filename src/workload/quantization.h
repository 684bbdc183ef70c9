// Which of our kernels a checkpoint's quantization_config asks for.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "input/json.h"
#include "workload/model.h"

namespace rvvtune {

// Where there is no such kernel it gives nothing, and a note says so.
std::optional<Quantization> read_quantization(const Field& config, std::vector<std::string>& notes);

}  // namespace rvvtune
