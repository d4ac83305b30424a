// paths: 2
// complete: yes
// cflags: -m32 -msse2
// each-clang: 13 | 19
// each-cflags: -O0 | -O2
// stderr-not: triples do not match
// Variadic arguments of every class lie where i386's va_arg looks, after a hidden result pointer too.
#include <klee/klee.h>
#include <stdarg.h>

struct odd {
  char bytes[5];
};
struct large {
  char tag;
  const int *pointer;
  long long wide;
  long double real;
};
typedef int vector __attribute__((vector_size(16)));

__attribute__((noinline)) static struct large sum(const char *kinds, ...) {
  struct large total = {0};
  va_list first, arguments;
  va_start(first, kinds);
  va_copy(arguments, first);
  for (; *kinds; kinds++) {
    total.wide *= 3;
    if (*kinds == 'i')
      total.wide += va_arg(arguments, int);
    else if (*kinds == 'q')
      total.wide += va_arg(arguments, long long);
    else if (*kinds == 'd')
      total.real += va_arg(arguments, double);
    else if (*kinds == 'D')
      total.real += va_arg(arguments, long double);
    else if (*kinds == 'o')
      total.wide += va_arg(arguments, struct odd).bytes[4];
    else if (*kinds == 'v')
      total.wide += va_arg(arguments, vector)[3];
    else if (*kinds == 'p')
      total.wide += *va_arg(arguments, int *);
    else {
      struct large large = va_arg(arguments, struct large);
      total.wide += large.wide + large.pointer[1];
      total.real += large.real;
    }
  }
  va_end(arguments);
  va_end(first);
  return total;
}

int main(void) {
  long long input;
  klee_make_symbolic(&input, sizeof input, "input");
  int numbers[] = {4, 5};
  struct large total = sum("idoDpLviq", (char)-1, 0.5f, (struct odd){{[4] = 7}}, 0.25L, numbers,
                           (struct large){'x', numbers, 1LL << 33, 2}, (vector){0, 0, 0, 9}, 6, input);
  long long expected = -6561 + 7 * 729 + 4 * 81 + ((1LL << 33) + 5) * 27 + 9 * 9 + 6 * 3;
  if (total.real != 2.75 || (unsigned long long)total.wide - expected != (unsigned long long)input)
    klee_abort();
  if (total.wide == 1LL << 40)
    klee_warning("the upper half of the argument arrived");
}
