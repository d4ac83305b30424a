// klee: --function=mark_kinds
// status: 0
// stderr: --max-len chooses
// Strings of the default length have too many paths, so the bound is lowered and stated.
// Each path has blocks of other sizes, so the paths cannot be checked together either.
#include <stdlib.h>

struct mark { struct mark *earlier; };

struct mark *mark_kinds(const char *text) {
  struct mark *last = NULL;
  for (size_t at = 0; text[at]; at++)
    if (text[at] == 'a') {
      struct mark *mark = malloc(sizeof *mark + at);
      mark->earlier = last;
      last = mark;
    }
  return last;
}
