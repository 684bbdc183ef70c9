#!/usr/bin/env bash
# object_code.sh NM OBJDUMP LIBRARY PROCESSOR: what only the compiled library can show.
set -euo pipefail
nm=$1 objdump=$2 library=$3 processor=$4

fail() {
  printf 'FAILED: %s\n' "$*"
  exit 1
}

symbols=$("$nm" --demangle --print-file-name "$library")
grep -q ' T rvvgemm_linear$' <<<"$symbols" || fail 'no rvvgemm_linear'
! grep -E ' U (malloc|calloc|realloc|aligned_alloc|posix_memalign|mmap|operator new|sched_setaffinity|sigaction|signal)' <<<"$symbols" ||
  fail 'the library allocates, pins or catches signals'

[[ $processor == riscv64 ]] || exit 0

# Each function that has a vector instruction, and each instruction that a file has.
listing=$("$objdump" --disassemble --demangle "$library")
vector_functions=$(awk -F '\t' '/^[0-9a-f]+ <[^.]/ { name = $0 } $3 ~ /^vset/ { print name }' <<<"$listing" | sort -u)
[[ -n $vector_functions ]] || fail 'no vector code'
! grep -vE 'rvvgemm::(rvv|ime)::' <<<"$vector_functions" | grep -vE 'probe_vlen' ||
  fail 'vector code outside the RVV back end could run without V'
for instruction in prefetch.r vfwmacc.vf vfmacc.vf vwmacc.vx vluxei32.v vsse16.v; do
  grep -qF "$instruction" <<<"$listing" || fail "no $instruction"
done
