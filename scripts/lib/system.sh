# shellcheck shell=bash
# What the scripts need to know about the machine. All their messages go to stderr.

repo=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
export repo

cache=${XDG_CACHE_HOME:-$HOME/.cache}/rvvgemm-tune
# Where the cross compiler and QEMU are unpacked where apt's are too old. CMake and the tool look there too.
toolchain=${RVVGEMM_TOOLCHAIN:-$cache/trixie}
actionlint_folder=$cache/actionlint
# QEMU's name for a core like the K1's.
export k1_cpu=rv64,v=true,vext_spec=v1.0,vlen=256,zfh=true,zvfh=true

say() { printf '%s\n' "$*" >&2; }

die() {
  say "$(basename "$0"): $*"
  exit 2
}

# The script's opening comment.
usage() { sed -n '2,/^set /s/^# \?//p' "$0"; }

# answer_help ARG...: ends the script with its usage if an argument asks for that.
answer_help() {
  if [[ " $* " =~ \ (-h|--help)\  ]]; then usage && exit; fi
}

on_board() { [[ $(uname -m) == riscv64 ]]; }

has_apt() { command -v apt-get >/dev/null; }

# at_least VERSION PROGRAM: whether PROGRAM exists and its --version is no older.
at_least() {
  local found
  found=$("$2" --version 2>/dev/null | grep -oE '[0-9]+\.[0-9]+(\.[0-9]+)?' | sed -n 1p) || return
  [[ $(printf '%s\n' "$1" "$found" | sort -V | sed -n 1p) == "$1" ]]
}

# first_recent VERSION PROGRAM...: prints the path of the first that is recent enough.
first_recent() {
  local version=$1 program
  for program in "${@:2}"; do
    at_least "$version" "$program" && command -v "$program" && return
  done
  return 1
}

find_qemu() { first_recent 8.2 "$toolchain/usr/bin/qemu-riscv64" qemu-riscv64 qemu-riscv64-static; }

find_actionlint() { first_recent 1.7 actionlint "$actionlint_folder/bin/actionlint"; }

find_cross_compiler() {
  first_recent 14 "$toolchain/usr/bin/riscv64-linux-gnu-g++-14" riscv64-linux-gnu-g++-14 riscv64-linux-gnu-g++
}

# A board's own compiler builds the RVV kernels, so it must be newer than another machine's.
find_compiler() {
  if on_board; then first_recent 14 ${CXX:+"$CXX"} g++ g++-14 g++-15; else first_recent 12 ${CXX:+"$CXX"} g++ g++-14 g++-13 g++-12; fi
}

# One job a core, and no more than memory allows: no compiler needs more than the 600 MB of cmake/units.cmake.
job_count() {
  local by_memory cores
  by_memory=$(awk '/^MemAvailable:/ { print int($2 / 1024 / 600) }' /proc/meminfo)
  cores=$(nproc)
  echo $((by_memory < 1 ? 1 : by_memory < cores ? by_memory : cores))
}
