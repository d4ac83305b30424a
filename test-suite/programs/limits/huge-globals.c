// klee: --max-memory=170
// paths: 2
// complete: no
// stderr: symbolic value fixed (index range over 64 MiB) (x1)
// stderr: symbolic value fixed (index over more than 1 MiB of symbolic values) (x1)
// stderr-not: --max-memory
// no-replay: the native program would write 3 GB
// Variables of 1 GB take memory only where their bytes differ, however they are filled or copied.
#include <klee/klee.h>
#include <string.h>

#define MB (1l << 20)
#define GB (1l << 30)
#define REQUIRE(condition) ((condition) ? (void)0 : klee_abort())

static char zeros[GB], filled[GB];
static struct {
  char first, middle[GB], last;
} given = {1, {2}, 3};

int main(void) {
  REQUIRE(given.first == 1 && given.middle[0] == 2 && !given.middle[GB - 1] && given.last == 3);

  memset(filled + 2 * MB + 1, 7, GB - 4 * MB);
  filled[GB / 2] = 8;
  REQUIRE(!filled[2 * MB] && filled[2 * MB + 1] == 7 && filled[GB / 2 + 4096] == 7);
  REQUIRE(filled[GB - 2 * MB] == 7 && !filled[GB - 2 * MB + 1] && filled[GB / 2] == 8);

  memcpy(filled + 1, given.middle, GB - 3 * MB);
  REQUIRE(filled[1] == 2 && !filled[GB / 2] && !filled[GB - 3 * MB] && filled[GB - 3 * MB + 1] == 7);

  unsigned index = klee_int("index");
  REQUIRE(!zeros[index % GB]);

  char byte = klee_int("byte");
  memset(filled, byte, GB);
  REQUIRE(filled[GB - 1] == byte && filled[(unsigned)klee_int("other") % (2 * MB)] == byte);

  zeros[77] = 1;
  if (zeros[(unsigned)klee_int("narrow") % MB])
    return 1;
  return 0;
}
