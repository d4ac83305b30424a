// paths: 1
// complete: yes
// Each context that swapcontext leaves keeps its own rounding mode.
#include <fenv.h>
#include <klee/klee.h>
#include <ucontext.h>

#define CHECK(condition) ((condition) ? (void)0 : klee_abort())

static ucontext_t outer, inner;
static char stack[1 << 16];

static void run(void) {
  fesetround(FE_UPWARD);
  swapcontext(&inner, &outer);
  CHECK(fegetround() == FE_UPWARD);
}

int main(void) {
  getcontext(&inner);
  inner.uc_stack = (stack_t){.ss_sp = stack, .ss_size = sizeof stack};
  inner.uc_link = &outer;
  makecontext(&inner, run, 0);
  for (int round = 0; round < 2; round++) {
    swapcontext(&outer, &inner);
    CHECK(fegetround() == FE_TONEAREST);
  }
  return 0;
}
