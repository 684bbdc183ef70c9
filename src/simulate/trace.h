// The instructions that probes execute, from QEMU's log.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "simulate/probe.h"
#include "simulate/tools.h"

namespace rvvtune {

// Instruction words, in executed order.
using Trace = std::vector<std::uint32_t>;

std::string probe_text(const Probe& probe);

// One for each probe, from a log of "-d in_asm,exec,nochain".
std::vector<Trace> read_traces(std::string_view log, std::span<const Probe> probes);

std::vector<Trace> trace_probes(const Tools& tools, const std::string& program,
                                std::span<const Probe> probes);

}  // namespace rvvtune
