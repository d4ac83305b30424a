// status: 0
// The C library allocates from the program's arena, as glibc does, and the POSIX model does not.
#include <assert.h>
#include <string.h>
#include <unistd.h>

static _Alignas(16) char arena[8192];
static size_t used;
void *malloc(size_t size) { return arena + (used += (size + 15) & ~15) - ((size + 15) & ~15); }
void free(void *block) { assert(!block || (size_t)((char *)block - arena) < used); }

int main(void) {
  int ends[2];
  assert(pipe(ends) == 0 && write(ends[1], "a", 1) == 1 && used == 0);
  char *copy = strdup("text");
  assert(copy == arena);
  free(copy);
}
