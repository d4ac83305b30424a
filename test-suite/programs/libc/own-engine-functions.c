// cflags: -fno-builtin
// stderr: the engine's _exit runs in place of the program's
// stderr-not: engine's memset
// paths: 1
// A program's memset and its static functions run, though the engine has some of those names.
#include <klee/klee.h>

char *strncpy(char *to, const char *from, size_t count);
static int calls;

void *memset(void *to, int byte, size_t count) {
  for (calls++; count; count--)
    ((char *)to)[count - 1] = byte;
  return to;
}

static int free(int number) { return number + 1; }

void exit(int status);
void _exit(int status) { exit(status); }

int main(void) {
  char text[8];
  memset(text, 'a', sizeof text);
  // The library's own call of memset is not the program's business.
  strncpy(text, "b", sizeof text);
  if (calls != 1 || text[7] || free(1) != 2)
    klee_abort();
  _exit(0);
}
