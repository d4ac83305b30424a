// klee: --max-len=2
// status: 0
// Blocks that every input keeps, or that the program has excused.
#include <sanitizer/lsan_interface.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>

struct node { struct node *next; } *buckets[4];
char *interior;

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  for (size_t at = 0; at < size; at++) {
    struct node *node = malloc(sizeof *node), **bucket = &buckets[data[at] % 4];
    node->next = *bucket;
    *bucket = node;
  }
  interior = (char *)malloc(8) + (size ? data[0] % 8 : 0);
  __lsan_ignore_object(malloc(1));
  __lsan_disable();
  void *volatile unwatched = malloc(1);
  __lsan_enable();
  return 0;
}
