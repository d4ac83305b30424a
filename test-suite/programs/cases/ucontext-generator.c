// errors: assert
// complete: yes
// A generator on its own stack yields three multiples of the input.
#include <assert.h>
#include <klee/klee.h>
#include <ucontext.h>

static ucontext_t caller, generator;
static char stack[65536];
static unsigned char step;
static int yielded;

static void multiples(void) {
  for (int i = 1;; i++) {
    yielded = i * step;
    swapcontext(&generator, &caller);
  }
}

int main(void) {
  klee_make_symbolic(&step, sizeof step, "step");
  getcontext(&generator);
  generator.uc_stack.ss_sp = stack;
  generator.uc_stack.ss_size = sizeof stack;
  makecontext(&generator, multiples, 0);
  int sum = 0;
  for (int i = 0; i < 3; i++) {
    swapcontext(&caller, &generator);
    sum += yielded;
  }
  if (sum != 6 * step)
    klee_abort();
  if (sum == 66)
    assert(0 && "goal");
  return 0;
}
