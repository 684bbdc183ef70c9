# shellcheck shell=bash
# Shares a tune between the hosts of the array `boards`, through GNU parallel.

# shellcheck source=scripts/lib/board.sh
source "$(dirname "${BASH_SOURCE[0]}")/board.sh"

# Drops the boards that do not answer, and refuses a mixed set before it has done any work.
call_the_roll() {
  local board machine first='' answering=()
  for board in "${boards[@]}"; do
    if on_one_board "$board" info info --json; then
      machine=$(grep -E '^  "(core|cores|vlen)":' "$work/info/stdout" | tr -s ' \n' ' ')
      [[ $machine == "${first:=$machine}" ]] || die "the boards differ: ${answering[0]} has$first and $board has$machine"
      answering+=("$board")
    else
      say "$board does not answer or cannot run the program, and is left out"
    fi
  done
  boards=("${answering[@]}")
  ((${#boards[@]} > 0)) || die 'no board is left'
}

# tune_shard SLOT SHARD COUNT ARGS...: GNU parallel's job. Its slot is its board.
tune_shard() {
  local board
  board=$(sed -n "$1p" "$work/boards")
  if [[ ! -e $work/lost-$1 ]] && on_one_board "$board" "shard-$2" "${@:4}" --shard "$2/$3" --output out/report.json; then
    touch "$work/done-$2"
  else
    touch "$work/lost-$1"
  fi
}

# Runs all of `shards` once, and leaves in it and in `boards` those to try again.
tune_a_round() {
  local slot shard left=()
  rm -f "$work"/lost-*
  printf '%s\n' "${boards[@]}" >"$work/boards"
  # shellcheck disable=SC2016 # for the job's shell
  PARALLEL_SHELL=$BASH parallel --plain --will-cite --line-buffer --jobs "${#boards[@]}" \
    'mapfile -d "" words <"$work/arguments"; tune_shard {%} {}' "$count" '"${words[@]}"' ::: "${shards[@]}"
  for slot in "${!boards[@]}"; do
    if [[ -e $work/lost-$((slot + 1)) ]]; then say "${boards[slot]} was lost"; else left+=("${boards[slot]}"); fi
  done
  boards=("${left[@]}")
  left=()
  for shard in "${shards[@]}"; do
    if [[ ! -e $work/done-$shard ]]; then
      left+=("$shard")
    elif [[ ! -f $work/shard-$shard/report.json ]]; then
      say "shard $shard/$count gave no report"
      exit $(($(<"$work/shard-$shard/status") == 2 ? 2 : 3))
    fi
  done
  shards=("${left[@]}")
}

# tune_in_shards ARGS...: leaves the report of each shard in $work/shard-I.
tune_in_shards() {
  local count shards
  call_the_roll
  export -f quoted on_one_board tune_shard
  printf '%s\0' tune "$@" >"$work/arguments"
  count=${#boards[@]}
  mapfile -t shards < <(seq "$count")
  while ((${#shards[@]} > 0)); do
    ((${#boards[@]} > 0)) || die "no board is left for shard ${shards[*]} of $count"
    tune_a_round
  done
}

keep_the_shards() {
  local shard folder
  compgen -G "$work/shard-*/report.json" >/dev/null || return 0
  mkdir -p results/local
  folder=$(mktemp -d results/local/shards-XXXXXX)
  for shard in "$work"/shard-*/report.json; do cp "$shard" "$folder/$(basename "$(dirname "$shard")").json"; done
  say "The shards that were done are in $folder, for merge."
}
