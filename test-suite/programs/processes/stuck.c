// errors: hang
// complete: yes
// no-replay: the native program hangs
// The child still holds the pipe's writing end, so neither it nor its parent ever ends.
#include <sys/wait.h>
#include <unistd.h>

int main(void) {
  int ends[2];
  char byte;
  pipe(ends);
  if (fork() == 0)
    _exit(read(ends[0], &byte, 1));
  close(ends[1]);
  wait(NULL);
}
