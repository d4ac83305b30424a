# peak MB COMMAND...: runs the command, and fails if its resident size ever passes MB megabytes.
peak() {
  /usr/bin/time -f %M -o peak "${@:2}" 2>&1
  test "$(cat peak)" -lt $(($1 * 1024)) || { echo "peak of $(cat peak) KB" >&2 && return 1; }
}
