// complete-runs: 0 of 1
// Host files can be read, but each path's changes are its own and none reaches the host.
// RUN: mkdir -p tree/sub && printf old > tree/file && ln tree/file tree/hard && ln -s file tree/soft
// RUN: mkfifo tree/fifo && ls -lR --full-time tree > before
// RUN: %clang %s -o a.bc && printf input | %klee --posix-runtime a.bc > output 2> log
// RUN: ls -lR --full-time tree | diff before - && test "$(cat tree/file)" = old
// RUN: test "$(cat output)" = inputinputinput && test ! -e moved && %check < log
// CHECK-NOT: ERROR
// CHECK-DAG: completed paths = 3
// CHECK-DAG: device or FIFO of the host
#include "inputs/check.h"
#include <ftw.h>
#include <klee/klee.h>
#include <stdio.h>

static int delete(const char *path, const struct stat *status, int kind, struct FTW *place) {
  return remove(path);
}

int main(void) {
  FAILS(open("tree/fifo", O_RDONLY), ENXIO);
  int choice = klee_range(0, 3, "choice");
  if (choice == 0) {
    assert(HOLDS("tree/soft", "old"));
    OK(nftw("tree", delete, 4, FTW_DEPTH | FTW_PHYS));
    FAILS(access("tree", F_OK), ENOENT);
    OK(mkdir("tree", 0777));
    FAILS(access("tree/file", F_OK), ENOENT);
  } else if (choice == 1) {
    OK(rename("tree", "moved"));
    assert(HOLDS("moved/sub/../soft", "old"));
    FAILS(rmdir("moved"), ENOTEMPTY);
  } else {
    assert(write(open("tree/soft", O_WRONLY | O_APPEND), "er", 2) == 2);
    assert(HOLDS("tree/hard", "older"));
    OK(chmod("tree/file", 0));
  }
  assert(HOLDS("/dev/stdin", "input") && write(1, "input", 5) == 5);
}
