# shellcheck shell=bash
# Configures and builds CMake presets.

# shellcheck source=scripts/lib/system.sh
source "$(dirname "${BASH_SOURCE[0]}")/system.sh"
# shellcheck source=scripts/lib/debian.sh
source "$repo/scripts/lib/debian.sh"

# configure PRESET [CMAKE_OPTION...]: quiet unless it fails.
configure() {
  local output options=("${@:2}")
  [[ -z ${RVVGEMM_WERROR:-} ]] || options+=("-DRVVGEMM_WERROR=$RVVGEMM_WERROR")
  if [[ -f $repo/build/$1/build.ninja ]]; then
    ((${#options[@]} > 0)) || return 0
  elif [[ $1 == riscv64* ]]; then
    options+=("-DRVVGEMM_GXX=$(find_cross_compiler)" "-DRVVGEMM_QEMU=$(find_qemu)")
  else
    options+=("-DCMAKE_CXX_COMPILER=$(find_compiler)")
  fi
  output=$(cd "$repo" && cmake --preset "$1" "${options[@]}" 2>&1) || die "configuring $1 failed:"$'\n'"$output"
}

# build PRESET [TARGET...]
build() {
  ninja -C "$repo/build/$1" -j "$(job_count)" "${@:2}" | { grep --line-buffered -vE '^ninja: (Entering|no work)|Re-checking globbed' || true; } >&2 ||
    exit 3 # as the tool does when it fails, since 1 means a regression
}

# The whole tool for this machine and, off a board, for riscv64.
build_tool() {
  local preset presets=(host riscv64)
  if on_board; then presets=(host); fi
  for preset in "${presets[@]}"; do
    configure "$preset"
    build "$preset" whole-tool
  done
}

# emulate PROGRAM [ARG...]: replaces the shell with PROGRAM on a core like the K1's.
emulate() { exec "$(find_qemu)" -cpu "$k1_cpu" "$@"; }

unpack_ggml() {
  "$repo/scripts/install" unpack
  apt_for "$1" testing amd64 update --error-on=any
  unpack_debian_source "$1" testing amd64 ggml
  rm -rf "$1/apt"
}

# Prints $LLAMA_SOURCE, or else the folder of Debian testing's ggml, which it downloads once.
find_ggml_sources() {
  [[ -n ${LLAMA_SOURCE:-} ]] || make_once "$cache/ggml-sources" unpack_ggml
  echo "${LLAMA_SOURCE:-$cache/ggml-sources/src/ggml}"
}
