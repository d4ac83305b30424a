// cflags: -fno-builtin
// stderr-not: runs in place of
// stdout: leaving
// paths: 1
// complete: yes
// A program's own functions run, though the engine has some of those names. KLEE's replace them.
// RUN: %klee --own-definitions=false --output-dir=replaced program.bc 2>&1 | %check
// CHECK:     the engine's _exit runs in place of the program's
// CHECK-NOT: leaving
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
int puts(const char *text);
void _exit(int status) { puts("leaving"), exit(status); }

int main(void) {
  char text[8];
  memset(text, 'a', sizeof text);
  // The library's own call of memset is not the program's business.
  strncpy(text, "b", sizeof text);
  if (calls != 1 || text[7] || free(1) != 2)
    klee_abort();
  _exit(0);
}
