#!/bin/bash
# kills.sh KILLS TESTS SEED OPTIONS... MODULE: runs klee into the directory "killed", and kills it
# with SIGKILL and resumes it KILLS times before it has written its TESTS tests.
set -eu -o pipefail
kills=$1 tests=$2 RANDOM=$3
shift 3

for ((round = 0; round < kills; round++)); do
  if ((round == 0)); then
    klee --output-dir=killed --checkpoint-interval=5ms "$@" > /dev/null 2> killed.log &
  else
    klee --resume killed --jobs=$((RANDOM % 3 + 1)) > /dev/null 2> killed.log &
  fi
  # Every third kill falls while the run starts up; the others once it has reached a new test.
  if ((round % 3 == 2)); then
    sleep "0.0$((RANDOM % 10))$((RANDOM % 10))"
  else
    printf -v awaited 'killed/test%06d.ktest' $((tests * round / (kills + 1) + 1 + RANDOM % (tests / kills)))
    until [ -e "$awaited" ] || ! kill -0 $! 2> /dev/null; do sleep 0.001; done
  fi
  kill -KILL $! 2> /dev/null || true
  status=0
  wait $! 2> /dev/null || status=$?
  case $status in
    137) echo "killed" ;;
    0) echo "finished" ;;
    *) cat killed.log >&2; exit 1 ;;
  esac
  # A file that is there is whole.
  [ -z "$(find killed -name 'test*' ! -name '*.stderr' ! -name '*.stdout' -empty)" ]
  find killed -name '*.ktest' -exec ktest-tool {} + > /dev/null
done
klee --resume killed > /dev/null 2> killed.log
