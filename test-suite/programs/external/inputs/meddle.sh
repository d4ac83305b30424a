#!/bin/bash
# meddle.sh COMMAND...: gives a command that runs meddle.c a directory and a port of its own, and
# says what became of them.
set -eu -o pipefail
[ -e listen ] || clang-19 "$(dirname "$0")/listen.c" -o listen
rm -rf victim; mkdir victim
for way in write empty truncate remove rename chmod utime child; do echo kept > victim/$way; done
before=$(ls -l --full-time victim)
VICTIM=$PWD/victim ./listen "$@" 2>&1
[ "$before" = "$(ls -l --full-time victim)" ] && echo 'files unchanged' || echo 'files changed'
