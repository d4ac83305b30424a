// klee: --max-len=1
// status: 0
// each-clang: 13 | 19
// Trailing arrays, container_of and addresses one past the end are no overflows.
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>

struct packet { int length; char bytes[1]; };
struct node { int key; struct link { struct link *next; } link; char name[4]; int tail; };
volatile int sink;

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  if (size != 1) return 0;
  struct packet *packet = calloc(1, sizeof *packet + 16);
  sink = packet->bytes[data[0] & 15];
  free(packet);
  struct node node = {7};
  sink = ((struct node *)((char *)&node.link - offsetof(struct node, link)))->key;
  sink = &node.name[data[0] % 5] - node.name;
  sink = ((char *)&node)[data[0] % sizeof node];
  return 0;
}
