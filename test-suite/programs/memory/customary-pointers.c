// paths: 1
// each-cflags: -O0 | -O2
// complete: yes
// Legal and customary pointer tricks are no findings.
#include <klee/klee.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>

struct node {
  int key, payload;
};

__attribute__((noinline)) static void copy_bytes(void *to, const void *from, size_t size) {
  for (size_t i = 0; i < size; i++)
    ((volatile char *)to)[i] = ((const char *)from)[i];
}

int main(void) {
  struct node node = {4, 5};
  uintptr_t volatile tagged = (uintptr_t)&node | 1;
  int *volatile member = &node.payload;
  int *volatile far = member + 1000;
  struct node *copied, *original = &node;
  copy_bytes(&copied, &original, sizeof copied);
  if (((struct node *)(tagged & ~(uintptr_t)3))->key != 4 || far[-1000] != 5 || copied->key != 4 ||
      ((struct node *)((char *)member - offsetof(struct node, payload)))->key != 4)
    klee_abort();

  char *volatile block = malloc(8);
  char *volatile cursor = block + 5;
  *cursor = 'x';
  uintptr_t old = (uintptr_t)block;
  block = realloc(block, 64);
  cursor += (uintptr_t)block - old;
  if (*cursor != 'x')
    klee_abort();
  free(block);
  return 0;
}
