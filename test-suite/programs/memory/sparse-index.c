// paths: 2
// complete: yes
// A few offsets that lie far apart cost no more than a few that lie together.
#include <klee/klee.h>

static char rows[128][1 << 23];

int main(void) {
  rows[77][0] = 1;
  if (rows[klee_range(0, 128, "row")][0])
    klee_warning("found");
}
