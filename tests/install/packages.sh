#!/usr/bin/env bash
# packages.sh BUILD: installs and packages the build, and uses the result as a user would, away from the
# checkout. The example is built against it, and against the library fetched from a git repository.
set -Eeuo pipefail
trap 'echo "line $LINENO failed: $BASH_COMMAND" >&2' ERR
build=$1
repo=$(cd "$(dirname "$0")/../.." && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
cp -r "$repo/examples" examples

cmake --install "$build" --prefix "$work/an install"
cpack --config "$build/CPackConfig.cmake" -B packages
mkdir tarball
tar -xf packages/*.tar.gz -C tarball --strip-components 1
dpkg-deb --extract packages/*.deb deb
dpkg-deb --field packages/*.deb Depends | grep libgomp1

for prefix in 'an install' tarball deb/usr; do
  if [[ $(uname -m) != riscv64 ]]; then
    "$prefix/bin/rvvgemm-tune" --simulate k1 --m 1 --n 64 --k 64 --trials 2 | grep 'rvv_bf16.* yes'
    "$prefix/libexec/rvvgemm-tune/install" simulate
  fi
  [[ -f $prefix/share/rvvgemm-tune/report.schema.json ]]
done

# The space leaves `default` out, so a tuned kernel is known by its name.
tarball/bin/rvvgemm-tune --trials 3 --unroll 2 --cache warm --output tuned.json
runs_tuned_kernels() {
  "$1" >printed 2>&1
  cat printed
  [[ $(grep -c '_u2, and the last output is 1536$' printed) == 2 && $(wc -l <printed) == 2 ]]
}
# example BUILD CMAKE_OPTION...
example() {
  cmake -S examples -B "$1" -G Ninja -DTUNED_HEADER="$work/tuned.h" -DCMAKE_C_FLAGS='-Wall -Wextra -Werror' "${@:2}"
  cmake --build "$1"
  runs_tuned_kernels "$1/tuned_linear"
}

example by-find-package -DCMAKE_PREFIX_PATH="$work/an install"

read -ra flags < <(PKG_CONFIG_PATH=$(dirname "$(find deb -name rvvgemm.pc)") pkg-config --cflags --libs rvvgemm)
cc -I. examples/tuned_linear.c "${flags[@]}" -o by-pkg-config
runs_tuned_kernels ./by-pkg-config

# A tile of the user's own, natively and in the model.
cp "$repo/tests/userkernel/tiles/plain.cpp" .
tarball/bin/rvvgemm-tune bench --kernel plain.cpp -D DTYPE=BF16 --cache warm --repeat 1 --output own.json
mkdir own
tarball/bin/rvvgemm-tune export own.json --format header --output own/tuned.h
tarball/bin/rvvgemm-tune export own.json --format macros --output own/macros.h
if [[ $(uname -m) != riscv64 ]]; then
  'an install/bin/rvvgemm-tune' bench --simulate k1 --m 6 --n 32 --k 64 \
    --kernel 'an install/share/rvvgemm-tune/my_tile.cpp' | grep 'times the speed of default'
fi

# A repository of the files as they are now, committed or not. It has nothing of the tool's.
mkdir -p library/src
cp -r "$repo/CMakeLists.txt" library
cp -r "$repo/src/kernels" library/src
git -C library init --quiet --initial-branch main
git -C library add .
git -C library -c user.name=test -c user.email=test -c commit.gpgsign=false commit --quiet --message library
example by-fetch-content -DRVVGEMM_GIT="file://$work/library" -DRVVGEMM_TUNED_HEADER="$work/tuned.h" \
  -DRVVGEMM_USER_KERNEL="$work/plain.cpp" -DRVVGEMM_USER_MACROS="$work/own/macros.h"

# That library has the header built in, so a program that knows nothing of it gets the same kernels.
cc -Ilibrary/src/kernels/include "$repo/tests/install/untuned_caller.c" \
  "$(find by-fetch-content -name librvvgemm.a)" -fopenmp -lstdc++ -lm -o untuned-caller
diff <(./untuned-caller) <(awk '{ print $3 }' printed | tr -d ,)

# It has the user's tile too, which a tuning selects. A library without the tile falls back.
cc -Iown -Ilibrary/src/kernels/include examples/tuned_linear.c "$(find by-fetch-content -name librvvgemm.a)" \
  -fopenmp -lstdc++ -lm -o own/with
cc -Iown examples/tuned_linear.c "${flags[@]}" -o own/without
[[ $(own/with | grep -c 'user_bf16_.*the last output is 1536$') == 2 ]]
[[ $(own/without 2>&1) == *'the tuned kernel cannot run'* ]]
