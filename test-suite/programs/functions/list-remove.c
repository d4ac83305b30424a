// klee: --function=remove_key
// status: 2
// The node is read after it is freed, if it is not the first.
#include <stdlib.h>

struct node { int key; struct node *next; };

void remove_key(struct node *head, int key) {
  for (struct node *before = head; before->next; before = before->next)
    if (before->next->key == key) {
      free(before->next);
      before->next = before->next->next; //~ ptr
      return;
    }
}
