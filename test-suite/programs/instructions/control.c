// paths: 1
// each-clang: 13 | 16 | 19 | 22
// each-cflags: -O0 | -O2
// each-klee: | --switch-type=simple | --switch-type=llvm
// complete: yes
// Switches, computed gotos, loops whose variables rotate, and jumps out of calls.
#include "inputs/check.h"
#include <setjmp.h>

static int classify(long value) {
  switch (value) {
  case -5000000000: return 1;
  case 1 ... 4: return 2;
  case 5: value++; // Falls through.
  case 7: return (int)value;
  default: return 0;
  }
}

static int classify_wide(__int128 value) {
  switch (value) {
  case 1: return 1;
  case ((__int128)1 << 64) + 1: return 2;
  default: return 0;
  }
}

static int interpret(const char *code) {
  static const int offsets[] = {0, &&twice - &&increment, &&stop - &&increment};
  int value = 0;
  goto *(&&increment + offsets[(int)*code++]);
increment:
  value++;
  goto *(&&increment + offsets[(int)*code++]);
twice:
  value *= 2;
  goto *(&&increment + offsets[(int)*code++]);
stop:
  return value;
}

static int rotate(int first, int second, int third, int rounds) {
  while (rounds--) {
    int old = first;
    first = second, second = third, third = old;
  }
  return 100 * first + 10 * second + third;
}

static const char *name(int digit) {
  switch (digit) {
  case 0: return "zero";
  case 1: return "one";
  case 2: return "two";
  case 3: return "three";
  default: return "many";
  }
}

static jmp_buf buffer;
static void *builtin_buffer[5];
__attribute__((noinline)) static void leave(int value) { longjmp(buffer, value); }
__attribute__((noinline)) static void leave_by_builtin(void) { __builtin_longjmp(builtin_buffer, 1); }

__attribute__((noinline)) static int count_returns(int kept) {
  volatile int returns = 0;
  int product = kept * 3;
  int value = setjmp(buffer);
  if (++returns < 3)
    leave(value + 2);
  return product + 10 * value + returns;
}

__attribute__((noinline)) static int jump_by_builtin(void) {
  if (__builtin_setjmp(builtin_buffer))
    return 1;
  leave_by_builtin();
  return 0;
}

static void checks(void) {
  CHECK(classify(HIDE(long, -5000000000)) == 1 && classify(HIDE(long, 4)) == 2);
  CHECK(classify(HIDE(long, 5)) == 6 && classify(HIDE(long, 6)) == 0);
  CHECK(classify_wide(HIDE(__int128, ((__int128)1 << 64) + 1)) == 2);
  char code[] = {0, HIDE(char, 1), 0, 1, 2};
  CHECK(interpret(code) == 6);
  CHECK(rotate(HIDE(int, 1), 2, 3, HIDE(int, 4)) == 231);
  CHECK(name(HIDE(int, 3))[2] == 'r');
  CHECK(count_returns(HIDE(int, 100)) == 343);
  CHECK(jump_by_builtin());
}
