# shellcheck shell=sh
# A job for eight cores that have a K1's IDs, and raise SIGILL at its matrix instruction.
# shellcheck source=tests/linux/expect.sh
. /bin/expect.sh
tool=rvvgemm-tune
small='--m 16 --n 128 --k 256'

# The library finds that the unit is missing, and its host notices nothing.
expect '^rvv_w8a8.* is right exit 0' 'taskset -c 0-3 plain_caller'
expect 'PASSED . 3 tests.*exit 0' 'RVVGEMM_IME=0 kernel_tests --gtest_filter=TrialOfTheUnit.*' SKIPPED
expect 'SpacemiT X60.*VLEN 256.*raised SIGILL.*\[\[0,1,2,3\],\[4,5,6,7\]\].*cycles yes instructions yes' "$tool info"
expect 'has no such cores.*exit 2' "$tool info --cores ai"
expect 'raised SIGILL.*\[\[4,5\]\]' "taskset -c 4-5 $tool info" 'passed'
expect 'unit is not used.*rvv_w8a8.*passed.*exit 0' "taskset -c 4-5 $tool verify $small --dtype w8a8 --config matrix" 'ime_'

expect 'passed.*exit 0' "$tool verify $small --dtype bf16,w8a8,q4_0 --threads 2"
expect 'Emulated on.*IPC.*exit 0' "$tool bench $small --dtype w8a8 --threads 2 --repeat 2" 'not counted'
expect 'tuning: t.tuning.*exit 0' "$tool tune $small --threads 1-2 --budget 2s --output t.json"

# Debian's default keeps an ordinary user from the counters, and the advice mends that.
bench="su user -c '$tool bench $small --threads 1 --repeat 2'"
expect 'cycles were not counted.*sysctl kernel.perf_event_paranoid=2.*exit 0' "$bench" 'CAP_PERFMON'
sysctl -q kernel.perf_event_paranoid=2
expect 'IPC.*exit 0' "$bench" 'not counted'

echo 0 >/sys/devices/system/cpu/cpu7/online
expect 'cores 7.*\[\[0,1,2,3\],\[4,5,6\]\]' "GOMP_CPU_AFFINITY=0-7 $tool info"
expect '\[\[2,3\]\] threads that can run at once 2' "GOMP_CPU_AFFINITY=0-7 taskset -c 2,3 $tool info"
expect 'exit 0' "GOMP_CPU_AFFINITY=6-7 $tool bench $small --threads 2 --repeat 2" 'libgomp'

sysctl -q abi.riscv_v_default_allow=0
expect '^portable_w8a8.* is right exit 0' plain_caller
expect 'portable_w8a8.*warning: the portable kernels.*riscv_v_default_allow=1.*exit 0' \
  "$tool bench $small --dtype w8a8 --threads 1 --repeat 2"
finish
