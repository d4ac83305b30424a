#include <assert.h>
#include <klee/klee.h>
#include <stdlib.h>
#include <string.h>

int table[4];

static void copy(char *to, const char *from) {
  strcpy(to, from);
}

static inline __attribute__((always_inline)) int at(const int *row, int index) {
  return row[index];
}

static int *escape(void) {
  int gone = 1, *address = &gone;
  return address;
}

struct node { int key; struct node *next; };

int main(void) {
  int which = klee_range(0, 11, "which");
  char name[4];
  char *block = malloc(10);
  struct node *none = 0;
  char *literal = "abc";
  static short kept[3];
  switch (which) {
  case 0:
    copy(name, "four");
    break;
  case 1:
    return at(table, which + 3);
  case 2:
    free(block);
    return block[3];
  case 3:
    free(block);
    free(block);
    break;
  case 4:
    return none->next != 0;
  case 5:
    literal[1] = 'x';
    break;
  case 6:
    return *escape();
  case 7:
    kept[which - 8] = 1;
    break;
  case 8:
    assert(which != 8);
  case 9:
    return 100 / (which - 9);
  }
  free(block);
}
