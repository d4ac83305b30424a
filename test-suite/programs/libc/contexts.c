// each-cflags: -O0 | -O2 | -m32
// paths: 1
// complete: yes
// Contexts take arguments, go on to their successors, and return from getcontext again.
#include <klee/klee.h>
#include <ucontext.h>

static ucontext_t caller, first, second;
static char stacks[2][1 << 16];
static volatile int trace;

static void step(int before, int after) {
  trace = 10 * trace + before;
  if (before == 1)
    swapcontext(&first, &second);
  trace = 10 * trace + after;
}

static void prepare(ucontext_t *context, char *stack, ucontext_t *successor, int digit) {
  getcontext(context);
  context->uc_stack = (stack_t){.ss_sp = stack, .ss_size = sizeof stacks[0]};
  context->uc_link = successor;
  makecontext(context, (void (*)(void))step, 2, digit, digit + 1);
}

int main(void) {
  prepare(&first, stacks[0], &caller, 1);
  prepare(&second, stacks[1], &first, 3);
  swapcontext(&caller, &first);
  if (trace != 1342)
    klee_abort();
  getcontext(&caller);
  if (++trace < 1345)
    setcontext(&caller);
  return trace != 1345;
}
