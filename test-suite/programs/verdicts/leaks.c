// klee: --max-len=2
// status: 2
// complete: yes
// paths: 3
// A list is one finding, and so is a ring. Each path keeps its test.
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>

struct node { struct node *next; };
struct node *slots[4], *volatile past;

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  struct node *head = malloc(sizeof *head); //~ leak
  head->next = calloc(1, sizeof *head);
  struct node *ring = malloc(sizeof *ring); //~ leak
  ring->next = malloc(sizeof *ring);
  ring->next->next = ring;
  if (size != 2) return 0;
  struct node *holder = calloc(1, sizeof *holder);
  slots[0] = holder;
  struct node *choices[] = {malloc(sizeof *head), NULL}; //~ leak
  holder->next = choices[data[0] == 77];
  return 0;
}
