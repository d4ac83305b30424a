// status: 2
// The program's own allocator never checks its limit.
#include <klee/klee.h>
#include <stddef.h>

static char arena[64];
static size_t used;
void *malloc(size_t size) { return arena + (used += size) - size; } //~ ptr
void free(void *block) {}

int main(void) {
  int size = klee_range(1, 100, "size");
  char *text = malloc(size);
  text[size - 1] = 0; //~ ptr
  free(text);
}
