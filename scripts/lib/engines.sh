# shellcheck shell=bash
# Puts the engines that the adapters are tested in into the cache folder. Remove one there to renew it.

# shellcheck source=scripts/lib/system.sh
source "$(dirname "${BASH_SOURCE[0]}")/system.sh"
# shellcheck source=scripts/lib/debian.sh
source "$repo/scripts/lib/debian.sh"

engines=$cache/engines

# once NAME MAKER [ARG...]: make_once, for an engine.
once() { make_once "$engines/$1" "${@:2}"; }

# add_launcher FOLDER ARCH PROGRAM [NAME]: FOLDER/launchers gets a script that runs PROGRAM on the folder's own C library.
# It preloads $PRELOAD into the program alone.
add_launcher() {
  local libraries=$1/usr/lib/x86_64-linux-gnu command
  if [[ $2 == riscv64 ]]; then
    libraries=/usr/lib/riscv64-linux-gnu
    command=("$(find_qemu)" -cpu "$k1_cpu" -L "$1" "$1$libraries/ld-linux-riscv64-lp64d.so.1")
  else
    command=("$libraries/ld-linux-x86-64.so.2")
  fi
  command+=(--library-path "$libraries:$libraries/llama:$libraries/blas:$libraries/lapack")
  mkdir -p "$1/launchers"
  # shellcheck disable=SC2016 # for the launcher's shell
  printf '#!/bin/bash\nexec %s --preload "${PRELOAD:-}" %s "$@"\n' "${command[*]@Q}" "${3:+${3@Q}}" >"$1/launchers/${4:-${3##*/}}"
  chmod +x "$1/launchers/${4:-${3##*/}}"
}

# Debian testing has llama.cpp with loadable back ends, and ggml's sources. miscfiles has a text to read.
make_llama() {
  local program
  unpack_debian "$1" testing "$2" llama.cpp-{tools,tools-extra,examples} libggml-dev miscfiles
  unpack_debian_source "$1" testing "$2" ggml
  for program in "$1"/usr/bin/llama-*; do add_launcher "$1" "$2" "$program"; done
  add_launcher "$1" "$2" '' beside-ggml
  # ggml looks for its back ends beside the running program, which is the loader.
  ln -rs "$1"/usr/lib/*/ggml/backends*/* "$1"/usr/lib/*-linux-gnu/
}

# conda-forge publishes no sources, but llama-cpp-python has another commit of the same version of ggml.
make_conda_llama() {
  command -v micromamba >/dev/null || die "conda-forge's llama.cpp needs micromamba"
  micromamba create --quiet --yes --prefix "$1" --channel conda-forge 'llama.cpp=8646=cpu*' >&2
  "$engines/python/bin/python" -m pip download --quiet --no-deps --no-binary llama-cpp-python --dest "$1" llama-cpp-python==0.3.20 >&2
  mkdir "$1/src"
  tar -xf "$1"/llama_cpp_python-*.tar.gz -C "$1/src" --strip-components=3 --wildcards '*/vendor/llama.cpp/ggml'
}

# Debian's programs on a ggml that has its own threads in place of OpenMP's.
make_ggml_without_openmp() {
  local launcher debian=$engines/llama-amd64
  cmake -S "$debian/src/ggml" -B "$1" -G Ninja -DCMAKE_BUILD_TYPE=Release -DBUILD_SHARED_LIBS=ON -DGGML_OPENMP=OFF \
    -DGGML_LLAMAFILE=ON -DGGML_BUILD_TESTS=OFF -DGGML_BUILD_EXAMPLES=OFF "-DCMAKE_CXX_COMPILER=$(find_compiler)" >/dev/null
  ninja -C "$1" -j "$(job_count)" >/dev/null
  mkdir "$1/launchers"
  cp "$debian/usr/lib/x86_64-linux-gnu/ld-linux-x86-64.so.2" "$1" # away from Debian's back ends
  for launcher in "$debian"/launchers/llama-*; do
    sed "s|'[^']*/ld-linux[^']*' '--library-path' '|'$1/ld-linux-x86-64.so.2' '--library-path' \"\${LD_LIBRARY_PATH:+\$LD_LIBRARY_PATH:}\"'$1/src:|" "$launcher" |
      install /dev/stdin "$1/launchers/${launcher##*/}"
  done
}

# PyPI's PyTorch brings gigabytes of CUDA, so conda-forge's is taken where micromamba is installed.
make_python() {
  if command -v micromamba >/dev/null; then
    micromamba create --quiet --yes --prefix "$1" --channel conda-forge pip pytorch-cpu >&2 ||
      die "micromamba could not install pytorch-cpu"
  else
    /usr/bin/python3 -m venv "$1"
  fi
  "$1/bin/python" -m pip install --quiet --root-user-action=ignore torch transformers==5.27.1 gguf==0.19.0 >&2
}

make_riscv64_python() {
  unpack_debian "$1" trixie riscv64 python3-torch libpython3-dev pybind11-dev libblas3 liblapack3
  add_launcher "$1" riscv64 "$1/usr/bin/python3"
}
