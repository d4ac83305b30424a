// paths: 1
// complete: yes
// cflags: -m32
// The buffer of __builtin_setjmp is five words, which here is less than any jmp_buf.
#include <klee/klee.h>

static void *buffer[5];

__attribute__((noinline)) static void jump(void) { __builtin_longjmp(buffer, 1); }

int main(void) {
  if (__builtin_setjmp(buffer)) return 0;
  jump();
  klee_abort();
}
