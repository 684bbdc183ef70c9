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

# A header from an earlier release still compiles.
for header in "$here"/../fixtures/released/*/report.h; do
  cp "$header" "$work/tuned.h"
  "${compiler[@]}" -x c -std=c99 -pedantic -Wall -Wextra -Werror -I"$work" -I"$here/../../src/kernels/include" \
    -fsyntax-only "$here/use_tuned_header.c"
done
