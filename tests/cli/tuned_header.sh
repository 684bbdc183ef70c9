#!/usr/bin/env bash
# tuned_header.sh COMPILER SYSROOT LIBRARY TOOL [EMULATOR...]: tunes, then compiles a program against the
# new header, as C99 and as C++, and sees it run the winner.
set -euo pipefail
compiler=("$1" ${2:+"--sysroot=$2"}) library=$3 tool=$4 emulator=("${@:5}")
here=$(dirname "$0")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
export OMP_WAIT_POLICY=passive

# The space leaves default out, so the winner cannot be mistaken for it.
"${emulator[@]}" "$tool" --m 1,16 --n 72 --k 96 --trials 6 --block-n 24 --unroll 2 --kb 40 \
  --output "$work/report.json" --header "$work/tuned.h" | tee "$work/table"
winners=$(awk '$4 ~ /_u2$/ && $10 == "yes" { print $3, $4, $5, $7 }' "$work/table")
[[ $(wc -l <<<"$winners") == 2 ]]
if ((${#emulator[@]} > 0)); then
  grep -q '"timing": "emulated"' "$work/report.json"
  grep -q 'do not predict a board' "$work/table"
  grep -q ' rvv_bf16' <<<"$winners"
fi

for language in 'c -std=c99' 'c++ -std=c++11'; do
  # shellcheck disable=SC2086 # the language and its standard are two words
  "${compiler[@]}" -x $language -pedantic -Wall -Wextra -Werror -I"$work" -I"$here/../../src/kernels/include" \
    -c "$here/use_tuned_header.c" -o "$work/program.o"
  "${compiler[@]}" "$work/program.o" "$library" -fopenmp ${emulator:+-static} -o "$work/program"
  diff <("${emulator[@]}" "$work/program") - <<<"$winners"
done

strict=(-x c -std=c99 -pedantic -Wall -Wextra -Werror)
include=$here/../../src/kernels/include

# run_c FILE OPTION...
run_c() {
  "${compiler[@]}" "${strict[@]}" "${@:2}" -c "$1" -o "$work/program.o"
  "${compiler[@]}" "$work/program.o" "$library" -fopenmp ${emulator:+-static} -o "$work/program"
  "${emulator[@]}" "$work/program"
}

# Each release's example runs, built against its own rvvgemm.h and against today's, with its own tuning
# header. Each entry of its headers is found, once they name this machine. With a new header it needs the upgrade step.
for example in "$here"/../fixtures/released/*/tuned_linear.c; do
  release=${example%/*}
  mkdir -p "$work/old"
  cp "$release/qwen.h" "$work/old/tuned.h"
  sed 's/rvvgemm_tuned()/rvvgemm_tuned_v2()/' "$example" >"$work/upgraded.c"
  builds=("$example $release $work/old")
  ((${#emulator[@]} > 0)) || builds+=("$example $include $work/old" "$work/upgraded.c $include $work") # each takes 7 s under QEMU
  for build in "${builds[@]}"; do
    read -r source library_headers tuning <<<"$build"
    [[ $(run_c "$source" -I"$library_headers" -I"$tuning" | grep -c 'output is 1536$') == 2 ]]
  done
  for header in report.h qwen.h; do
    run_c "$here/use_released_header.c" -I"$include" -DHEADER="\"$(realpath "$release/$header")\""
  done
done

# Two headers in one file: the second is refused aloud, unless it has a name of its own.
"${emulator[@]}" "$tool" --m 4 --n 8 --k 8 --trials 1 --placement spread --output "$work/other.json" >/dev/null
run_c "$here/use_two_headers.c" -I"$include" -I"$work"
for first in "$work/tuned.h" "$work/old/tuned.h"; do
  printf '#include "%s"\n' "$first" "$work/other.h" >"$work/clash.c"
  "${compiler[@]}" -x c -I"$include" -fsyntax-only "$work/clash.c" 2>"$work/warnings"
  grep -q 'is from another tuning header' "$work/warnings"
done
