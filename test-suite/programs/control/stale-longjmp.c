// complete: yes
// no-replay: natively the jump lands in a dead frame unnoticed
// A jump to a function that has returned is a finding, though another frame has taken its place.
#include <setjmp.h>

static jmp_buf target;

static void mark(void) { setjmp(target); }
static void jump(void) { longjmp(target, 1); } //~ ptr

int main(void) {
  mark();
  jump();
}
