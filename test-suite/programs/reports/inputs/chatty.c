#include <klee/klee.h>
#include <string.h>
#include <unistd.h>

static void say(const char *text) {
  write(1, text, strlen(text));
}

// Spins until the test makes the file. A native call takes the live line away, so those must be rare.
static void await(const char *file) {
  while (access(file, F_OK))
    for (volatile int i = 0; i < 50000000; i++) {}
}

int main(void) {
  await("0");
  say("first line\nhalf a");
  await("1");
  say(" line\nok\n");
  await("2");
  klee_warning("hm");
  say("last\n");
}
