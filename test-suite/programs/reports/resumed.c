// A resumed run ends with the records of one that was never halted.
// RUN: %clang %s -o a.bc && %klee --output-dir=whole a.bc
// RUN: %klee --search=bfs --max-instructions=300 --output-dir=parts a.bc
// RUN: jq -e '.status == "halted" and .counts.instructions > 0' parts/summary.json
// RUN: %S/inputs/reasons parts | grep :time
// RUN: klee --resume parts --max-instructions=0
// RUN: same() { diff <(jq "$1" whole/$2) <(jq "$1" parts/$2); }; \
// RUN:   same '[.status, .complete, .coverage, .counts.completed_paths, .counts.forks, [.findings[].source]]' summary.json; \
// RUN:   same '.files[].lines[] | [.line, .hits, .forks, .branches, .reached_from]' coverage.json
// RUN: klee-stats --to-csv parts | tail -n +2 | cut -d , -f 1 | sort --numeric-sort --check
// RUN: diff <(klee-stats --to-csv whole | tail -n 1 | cut -d , -f 1-4) <(klee-stats --to-csv parts | tail -n 1 | cut -d , -f 1-4)
#include <klee/klee.h>
#include <stdlib.h>

int main(void) {
  char bytes[6];
  int count = 0;
  klee_make_symbolic(bytes, sizeof bytes, "bytes");
  if (bytes[0] == 7)
    abort();
  for (int i = 0; i < 6; i++)
    if (bytes[i] > 10)
      count++;
  if (count > 6)
    return 1;
  return 0;
}
