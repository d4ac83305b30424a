// klee: --only-output-states-covering-new
// status: 0
// paths: 0
// The state of a controller is a structure, which a callee changes.
#include <klee/klee.h>
#include <assert.h>
enum light { RED, GREEN, YELLOW };
struct crossing { enum light ns, ew; int timer; _Bool wanted; };
static void step(struct crossing *c, unsigned char event) {
  if (event == 1) c->wanted = 1;
  if (event != 2) return;
  if (++c->timer < 7) return;
  c->timer = 0;
  if (c->ns == GREEN && c->wanted) c->ns = YELLOW;
  else if (c->ns == YELLOW) { c->ns = RED; c->ew = GREEN; c->wanted = 0; }
  else if (c->ew == GREEN) c->ew = YELLOW;
  else if (c->ew == YELLOW) { c->ew = RED; c->ns = GREEN; }
}
int main(void) {
  struct crossing c = {GREEN, RED, 0, 0};
  while (1) {
    unsigned char e; klee_make_symbolic(&e, 1, "e");
    step(&c, e);
    assert(c.ns == RED || c.ew == RED);
  }
}
