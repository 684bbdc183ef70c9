#!/usr/bin/env bash
# scripts/on-boards against sshd on loopback, with keys of its own. A "board" is a port, and runs the
# riscv64 program under QEMU.
set -euo pipefail
trap 'echo "line $LINENO failed: $BASH_COMMAND" >&2' ERR
# shellcheck source=scripts/lib/system.sh
source "$(dirname "$0")/../../scripts/lib/system.sh"
# shellcheck source=scripts/lib/debian.sh
source "$repo/scripts/lib/debian.sh"

# Installed, it would be started as a service.
sshd=$cache/sshd
make_once "$sshd" unpack_for_host openssh-server libnss-wrapper

here=$(mktemp -d)
servers=()
trap 'kill "${servers[@]}" 2>/dev/null; rm -rf "$here"' EXIT
cd "$here"
ssh-keygen -q -t ed25519 -N '' -f host_key
ssh-keygen -q -t ed25519 -N '' -f user_key

# It wants an account of its own, and root's password may be locked, so it gets its own list of accounts.
printf 'tester:x:%s:%s::%s:/bin/sh\nsshd:x:65534:65534::/:/bin/false\n' "$EUID" "$(id -g)" "$here" >passwd
touch nothing
accounts=("NSS_WRAPPER_PASSWD=$here/passwd" "NSS_WRAPPER_GROUP=$here/nothing" "NSS_WRAPPER_SHADOW=$here/nothing")
for program in sbin/sshd lib/openssh/sshd-session lib/openssh/sshd-auth; do
  printf '#!/bin/bash\nexec %q --preload libnss_wrapper.so %q "$@"\n' "$sshd/run" "$sshd/usr/$program" >"${program##*/}"
  chmod +x "${program##*/}"
done
if ((EUID == 0)); then mkdir -p /run/sshd; fi # the empty folder that it confines itself to
echo "board $(<host_key.pub)" >known_hosts

# add_board NAME VLEN
add_board() {
  local port
  mkdir "tmp-$1"
  for _ in {1..20}; do
    port=$((20000 + RANDOM % 10000))
    if env "${accounts[@]}" ./sshd -f /dev/null -h "$here/host_key" -o "ListenAddress=127.0.0.1:$port" -o "PidFile=$here/$1.pid" \
      -o "SshdSessionPath=$here/sshd-session" -o "SshdAuthPath=$here/sshd-auth" -o "AuthorizedKeysFile=$here/user_key.pub" \
      -o StrictModes=no -o AuthenticationMethods=publickey -o "SetEnv=BOARD=$1 VLEN=$2 TMPDIR=$here/tmp-$1"; then
      for _ in {1..50}; do [[ -s $1.pid ]] || sleep 0.1; done
    fi
    if [[ -s $1.pid ]]; then
      servers+=("$(<"$1.pid")")
      printf 'Host %s\n  Port %s\n' "$1" "$port" >>ssh_config
      return
    fi
  done
  die "sshd did not start"
}
add_board a 256
add_board b 256
add_board frail 256
add_board wide 512
# A board that is switched off: it is never connected to at all.
printf 'Host off\n  ProxyCommand false\n' >>ssh_config
printf 'Host *\n  User tester\n  HostName 127.0.0.1\n  HostKeyAlias board\n  UserKnownHostsFile %s\n  IdentityFile %s\n  IdentitiesOnly yes\n  IdentityAgent none\n' \
  "$here/known_hosts" "$here/user_key" >>ssh_config

# It logs each job. On the frail board, tuning ends the SSH session, as a power cut would.
cat >launcher <<EOF
#!/bin/sh
echo "\$BOARD \$*" >>"$here/job_log"
if [ "\$BOARD \$2" = 'frail tune' ]; then kill -KILL 0; fi
OMP_WAIT_POLICY=passive exec "$(find_qemu)" -cpu "rv64,v=true,vext_spec=v1.0,vlen=\$VLEN,zfh=true,zvfh=true" "\$@"
EOF
chmod +x launcher
export RVVGEMM_SSH="ssh -F $here/ssh_config" RVVGEMM_LAUNCHER=$here/launcher

model="it's a \$model"
mkdir "$model"
echo '{"model_type": "qwen2", "hidden_size": 32, "intermediate_size": 40, "vocab_size": 100,
  "num_hidden_layers": 1, "num_attention_heads": 2}' >"$model/config.json"
tiny=(--model "$here/$model" --m '1,4' --trials 2 --threads 1)

# expect STATUS TEXT ARGS...: on-boards ends so, and prints that.
expect() {
  local status=0
  : >job_log
  "$repo/scripts/on-boards" "${@:3}" >printed 2>&1 || status=$?
  if ((status != $1)) || ! grep -qF -- "$2" printed; then
    cat printed
    die "on-boards ${*:3} ended with $status, where $1 and \"$2\" were expected"
  fi
}
layers_of() { sed -n 's/^      "layer": "\(.*\)",$/\1/p' "$1" | uniq | xargs; }

expect 0 'off does not answer' a,off,b "${tiny[@]}" --output=both.json
[[ $(layers_of both.json) == 'qkv o gate_up down lm_head' ]]
[[ $(awk '$3 == "tune" { print $1, $(NF - 2) }' job_log | sort | xargs) == 'a 1/2 b 2/2' ]]
grep -qF "\"model\": \"$model\"" both.json
grep -q 'lm_head at M=1: rvv_' both.h

expect 0 'frail was lost' a,frail tune "${tiny[@]}" --output retried.json --header other.h
[[ $(layers_of retried.json) == 'qkv o gate_up down lm_head' && -f other.h ]]
[[ $(awk '$3 == "tune" { print $1, $(NF - 2) }' job_log | sort | xargs) == 'a 1/2 a 2/2 frail 2/2' ]]

expect 0 'do not predict a board' b bench --config both.json --repeat 1 --output again.json
[[ $(layers_of again.json) == 'qkv o gate_up down lm_head' ]]

expect 0 'gate_up' a shapes --model "$model"
expect 2 'no board is left for shard 1' frail "${tiny[@]}"
expect 2 'the boards differ' a,wide "${tiny[@]}"
expect 2 'unknown dtype "fp7"' a,b --dtype fp7
expect 2 'only tune is shared' a,b bench
expect 2 'cannot write' a --output no/such/folder.json
expect 2 'is an input' a bench --model "$model" --output "$model/config.json"
expect 2 'another output' a model --output same.json --trace ./same.json
[[ -z $(find tmp-a tmp-b -mindepth 1) ]]
