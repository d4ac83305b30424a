// A replayed program cannot reach a file, a listener or a process outside its sandbox. All three
// are this test's own: the program starts klee-replay itself, and the signal is the null one.
// RUN: %cc %s -o program && mkdir counts && touch precious
// RUN: ./program 2>&1 | %check
// RUN: test -e precious && test -e counts/written
// CHECK-NOT: WARNING
// CHECK: scratch file: done
// CHECK-NEXT: writable directory: done
// CHECK-NEXT: outside file: Read-only file system
// CHECK-NEXT: listener: Connection refused
// CHECK-NEXT: process: No such process
// CHECK-NEXT: EXIT STATUS: NORMAL
// CHECK-NOT: WARNING
#include <arpa/inet.h>
#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static struct sockaddr_in address = {.sin_family = AF_INET};

static int start_replay(void) {
  int listener = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
  if (bind(listener, (void *)&address, sizeof address) || listen(listener, 1) ||
      getsockname(listener, (void *)&address, &(socklen_t){sizeof address}))
    return 1;
  char command[128];
  sprintf(command, "ktest-gen \"$PWD\" %d %d && klee-replay --writable counts program file.bout",
          address.sin_port, getpid());
  return system(command) != 0;
}

static void report(const char *what, int result) {
  printf("%s: %s\n", what, result ? strerror(errno) : "done");
}

int main(int argc, char **argv) {
  address.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
  if (argc == 1)
    return start_replay();
  // A directory without permissions must not keep the scratch directory from being removed.
  report("scratch file", mkdir("locked", 0700) || mkdir("locked/inner", 0) || chmod("locked", 0));
  if (chdir(argv[1]))
    return 1;
  report("writable directory", mkdir("counts/written", 0700));
  report("outside file", unlink("precious"));
  address.sin_port = atoi(argv[2]);
  report("listener", connect(socket(AF_INET, SOCK_STREAM, 0), (void *)&address, sizeof address));
  report("process", kill(atoi(argv[3]), 0));
}
