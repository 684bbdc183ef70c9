# shellcheck shell=bash
# Runs rvvgemm-tune on one board. The board needs only sshd, sh and tar, and only a deployment is left on it.

# For any POSIX shell.
quoted() { printf " '%s'" "${@//\'/\'\\\'\'}"; }

# on_one_board HOST JOB ARGS...: sends the folder $work/send, and runs the program in it with ARGS.
# The folder $work/JOB gets its stdout, its status, and whatever it wrote into out/. It fails if the
# board was lost, and not if the program merely found fault. With $keep_on_board, out/kept is that folder of the board's home.
on_one_board() {
  local host=$1 job=${work:?}/$2 ssh
  read -ra ssh <<<"${RVVGEMM_SSH:-ssh}"
  rm -rf "$job" "$job.sh"
  mkdir "$job"
  if [[ -n ${keep_on_board:-} ]]; then
    echo "kept=\$HOME/$(quoted "$keep_on_board" | cut -c 2-) && mkdir -p \"\$kept\" && ln -s \"\$kept\" out/kept" >"$job.sh"
  fi
  echo "${RVVGEMM_LAUNCHER:-} ./rvvgemm-tune$(quoted "${@:3}") >out/stdout; echo \$? >out/status" >>"$job.sh"
  local remote="dir=\$(mktemp -d) && trap \"rm -rf \\\"\$dir\\\"\" EXIT && trap exit HUP INT PIPE TERM &&"
  remote+=" cd \"\$dir\" && mkdir out && tar -xmof - && sh $2.sh && tar -chf - -C out ."
  {
    tar -chf - -C "$work" "$2.sh" -C "$work/send" . |
      "${ssh[@]}" -o BatchMode=yes -o ConnectTimeout=20 -o ServerAliveInterval=15 -- "$host" "sh -c '$remote'" \
        2>&1 >"$job.tar" | while IFS= read -r line; do printf '%s: %s\n' "$host" "$line"; done
  } >&2
  tar -xmof "$job.tar" -C "$job" 2>/dev/null && grep -qsx '[0-3]' "$job/status"
}
