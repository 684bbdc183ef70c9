# shellcheck shell=sh
# A job for two cores without Sscofpmf, and 544 MB of memory. What is free varies by 16 MB from boot to boot.
# shellcheck source=tests/linux/expect.sh
. /bin/expect.sh
tool=rvvgemm-tune

# Y takes over half of the free memory, so there is no room for a copy.
expect 'tuning: t.tuning.*exit 0' "$tool tune --m 512 --n 262144 --k 8 --trials 1 --budget 1s --output t.json"
expect 'needs .* GB of memory.*exit 2' "$tool tune --model qwen --shape lm_head --m 768 --budget 1s"

# These cores cannot leave the kernel out of a count, so level 2 would not help.
expect 'cycles no: Permission denied: run sudo sysctl kernel.perf_event_paranoid=1' "su user -c '$tool info'" 'nmi_watchdog'
sysctl -q kernel.perf_event_paranoid=1
expect 'cycles yes.* instructions yes' "su user -c '$tool info'"
finish
