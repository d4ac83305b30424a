// paths: 1
// each-clang: 13 | 16 | 19 | 22
// each-cflags: -O0 | -O2
// complete: yes
// Initialisers, thread-locals, variable-length arrays and atomics.
#include "inputs/check.h"

struct __attribute__((packed)) record {
  char tag;
  const struct record *next;
  long double weight;
  short numbers[3];
};

static const struct record records[] = {{'a', &records[2], 1.5, {1, 2, 3}}, {0}, {'c', records, -2, {[2] = -9}}};
static int sparse[100000] = {[1] = 1, [99998] = 2};
static unsigned long as_integer = (unsigned long)&sparse[99997] + sizeof(int);
static _Thread_local int per_thread[3] = {1, 2, 3};

static int sum_of_triangle(int rows) {
  int sum = 0;
  for (int row = 1; row <= rows; row++) {
    int cells[row];
    for (int column = 0; column < row; column++)
      cells[column] = column;
    sum += cells[row - 1];
  }
  return sum;
}

#define CHECK_UPDATE(name, type, old, operand, new)                                                \
  do {                                                                                             \
    static type cell;                                                                              \
    cell = HIDE(type, old);                                                                        \
    CHECK(__atomic_##name(&cell, HIDE(type, operand), __ATOMIC_SEQ_CST) == old && cell == new);    \
  } while (0)

static void checks(void) {
  const struct record *record = records[HIDE(int, 0)].next;
  CHECK(record->tag == 'c' && record->weight == -2 && record->numbers[HIDE(int, 2)] == -9);
  CHECK(*(int *)as_integer == 2 && sparse[50000] == 0);
  per_thread[1] = HIDE(int, 20);
  CHECK(per_thread[HIDE(int, 1)] + per_thread[2] == 23);
  CHECK(sum_of_triangle(HIDE(int, 4)) == 6);

  char text[] = "abcdef";
  __builtin_memmove(text + 1, text, HIDE(int, 3));
  __builtin_memset(text + 5, HIDE(char, 'x'), 1);
  CHECK(text[3] == 'c' && text[4] == 'e' && text[5] == 'x');
  CHECK(__builtin_object_size(text + 2, 0) == 5);

  CHECK_UPDATE(exchange_n, long, 1, 2, 2);
  CHECK_UPDATE(fetch_add, unsigned char, 200, 100, 44);
  CHECK_UPDATE(fetch_sub, int, 1, 2, -1);
  CHECK_UPDATE(fetch_and, int, 6, 3, 2);
  CHECK_UPDATE(fetch_or, int, 6, 3, 7);
  CHECK_UPDATE(fetch_xor, int, 6, 3, 5);
  CHECK_UPDATE(fetch_nand, int, 6, 3, ~2);
  CHECK_UPDATE(fetch_max, int, -1, 1, 1);
  CHECK_UPDATE(fetch_min, unsigned, 0xFFFFFFFF, 1, 1);
  CHECK_UPDATE(fetch_add, float, 1.5, 1, 2.5);
  static int cell;
  cell = HIDE(int, 5);
  __atomic_thread_fence(__ATOMIC_SEQ_CST);
  CHECK(__sync_val_compare_and_swap(&cell, 4, 9) == 5 && cell == 5);
  CHECK(__sync_bool_compare_and_swap(&cell, 5, 9) && cell == 9);
}
