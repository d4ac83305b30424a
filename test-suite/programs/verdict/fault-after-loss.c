// errors: assert?
// complete: no
// stderr: this may be no bug, since it follows a loss: unmodelled system call inotify_init
// A fault that follows an unmodelled call is no bug, and does not hide one at the same place.
// RUN: %status 3 %klee --fail-on=error,incomplete program.bc
// RUN: jq -e '[.findings[].is_bug] == [false]' out/summary.json
// RUN: grep 'Follows a loss: .*fault-after-loss.c:25' out/*.assert.err
// RUN: %clang -DREAL %s -o real.bc
// RUN: for options in --search=dfs --search=bfs --jobs=2 --exit-on-error-type=Assert; do \
// RUN:   %status 2 %klee $options --fail-on=error real.bc; done
// RUN: %clang -DREAL -DMERGE %s -o merged.bc
// RUN: %status 2 %klee --use-merge --fail-on=error merged.bc
// RUN: jq -e '[.findings[].is_bug] | sort == [false, true]' klee-last/summary.json
// The doubt is still there when the path has been rebuilt from a checkpoint.
// RUN: %klee --output-dir=halted --max-instructions=20000 program.bc
// RUN: test -z "$(find halted -name '*.err')"
// RUN: %status 3 %klee --resume halted --fail-on=error,incomplete
// RUN: jq -e '[.findings[].is_bug] == [false]' halted/summary.json
#include <assert.h>
#include <klee/klee.h>
#include <errno.h>
#include <sys/inotify.h>

static int start_watching(void) {
  return inotify_init();
}

int main(void) {
  int watcher = -1, choice = 1;
  errno = ENOSYS;
#ifdef REAL
  choice = klee_int("choice");
#endif
#ifdef MERGE
  klee_open_merge();
#endif
  if (choice)
    watcher = start_watching();
#ifdef MERGE
  klee_close_merge();
#endif
  for (volatile int i = 0; i < 20000; i++) {
  }
  assert(watcher >= 0);
}
