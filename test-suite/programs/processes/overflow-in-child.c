// status: 2
// A server forks for each request, and the child has the overflow.
#include <klee/klee.h>
#include <sys/wait.h>
#include <unistd.h>

static void serve(int connection) {
  unsigned char length;
  char name[8];
  if (read(connection, &length, 1) == 1 && length <= sizeof name)
    name[length] = 0; //~ ptr
}

int main(void) {
  unsigned char request;
  klee_make_symbolic(&request, sizeof request, "request");
  int ends[2];
  if (pipe(ends) != 0 || write(ends[1], &request, 1) != 1)
    return 1;
  if (fork() == 0) {
    serve(ends[0]);
    _exit(0);
  }
  wait(NULL);
  return 0;
}
