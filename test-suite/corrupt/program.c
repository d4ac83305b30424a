// A little of everything that C puts into a module, on a few short paths.
#include <klee/klee.h>
#include <stdarg.h>
#include <stdlib.h>

typedef int lanes __attribute__((vector_size(16)));

struct node {
  struct node *next;
  unsigned flags : 5;
  double weight;
  char name[6];
};

int scale(int value);

static struct node last = {0, 3, 0.5, "last"}, first = {&last, 1, 2.0, "first"};
static int (*volatile chosen)(int) = scale;
static _Thread_local int calls;

static int sum(int count, ...) {
  va_list values;
  va_start(values, count);
  int total = 0;
  while (count--) total += va_arg(values, int);
  va_end(values);
  return total;
}

int main(void) {
  unsigned char input[3];
  klee_make_symbolic(input, sizeof input, "input");
  struct node *copy = malloc(sizeof *copy);
  *copy = first;
  int result = __atomic_add_fetch(&calls, 1, __ATOMIC_SEQ_CST);
  for (struct node *node = copy; node; node = node->next) result += node->flags * node->weight;
  switch (input[0]) {
  case 0: result += sum(2, input[1], input[2]); break;
  case 1: result += ((lanes){1, 2, 3, 4} * input[1])[input[2] & 3]; break;
  case 2: result += 100 / input[1]; break;
  case 3: result += (__int128)input[1] << 70 >> 68; break;
  case 4: __asm__("bswap %0" : "+r"(result)); break;
  default: result += copy->name[input[1] & 3];
  }
  free(copy);
  if (input[2] > 100) return chosen(result);
  return __builtin_popcount(result);
}
