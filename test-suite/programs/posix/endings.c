// klee: --posix-runtime
// paths: 2
// complete: no
// no-replay: two of the paths never end natively
// Signals and waits that end a path, and a mapping used after it has gone.
#include "inputs/check.h"
#include <klee/klee.h>
#include <signal.h>
#include <sys/mman.h>

int main(void) {
  int ends[2];
  char *page = mmap(NULL, 1, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (pipe(ends) || munmap(page, 1))
    return 1;
  switch (klee_range(0, 6, "ending")) {
  case 0:
    raise(SIGSEGV); //~ signal
  case 1:
    raise(SIGABRT); //~ abort
  case 2:
    read(ends[0], ends, 1); //~ hang
  case 3:
    return *page; //~ ptr
  case 4:
    close(ends[0]);
    write(ends[1], "x", 1);
    break;
  case 5:
    pause();
  }
  assert(!"no path gets here");
}
