# shellcheck shell=sh
# For the jobs beside this file, which run in BusyBox's shell.
failed=0

# expect PATTERN COMMAND [UNWANTED]: the command's output and then "exit N", as one line, match the first and not the last.
expect() {
  said=$(sh -c "$2" 2>&1; echo "exit $?")
  line=$(echo "$said" | tr -s ' \n' ' ')
  if ! echo "$line" | grep -qE "$1" || echo "$line" | grep -qE "${3:-^$}"; then
    failed=$((failed + 1))
    printf 'FAILED: %s\nwanted: %s\nnot: %s\n%s\n' "$2" "$1" "${3:-}" "$said"
  fi
}

finish() {
  echo "$failed failed"
  exit "$failed"
}
