// For programs that check their own results. Each defines `checks`, which runs twice: on concrete
// operands, and on symbolic ones that inequalities pin to the same values.
#pragma once
#include <klee/klee.h>

static int operands_are_symbolic;

__attribute__((noinline, optnone)) static void obscure(void *to, const void *from, size_t size) {
  unsigned char *bytes = (unsigned char *)to;
  const unsigned char *wanted = (const unsigned char *)from;
  if (!operands_are_symbolic) {
    __builtin_memcpy(to, from, size);
    return;
  }
  klee_make_symbolic(to, size, "operand");
  for (size_t index = 0; index < size; index++)
    klee_assume((bytes[index] >= wanted[index]) & (bytes[index] <= wanted[index]));
}

// A constant of the given type whose value the compiler cannot see.
#define HIDE(type, ...)                                                                            \
  ({                                                                                               \
    static type wanted = __VA_ARGS__;                                                              \
    type hidden;                                                                                   \
    obscure(&hidden, &wanted, sizeof hidden);                                                      \
    hidden;                                                                                        \
  })

#define CHECK(...) ((__VA_ARGS__) ? (void)0 : klee_abort())

// These compare an operation on hidden operands with what the compiler makes of the constants.
#define CHECK_OPERATOR(type, lhs, operator, rhs)                                                   \
  CHECK((HIDE(type, lhs) operator HIDE(type, rhs)) == ((type)(lhs) operator(type)(rhs)))
#define CHECK_CAST(from, value, to) CHECK((to)HIDE(from, value) == (to)(from)(value))

static void checks(void);

int main(void) {
  checks();
  operands_are_symbolic = 1;
  checks();
  return 0;
}
