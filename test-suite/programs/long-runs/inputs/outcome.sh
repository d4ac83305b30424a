#!/bin/bash
# outcome.sh DIR: what a finished run found, in a form that does not depend on the order of paths.
# The run needs --write-program-output.
set -eu -o pipefail
cd "$1"
find . -name '*.stdout' -exec cat {} + | grep '^path' | sort
find . -name '*.err' -exec head -qn1 {} + | sort
find . -name 'test*' | sed 's/.*test[0-9]*//' | sort | uniq -c
grep ERROR messages.txt | sort || true
grep -E 'paths|tests|KLEE: exploration' info
