/* Deep paths with a switch at each step: symbolic moves through a maze with a key and a door.
   The assertion fails on the walks that reach the exit. */
#include <assert.h>
#include <klee/klee.h>

#ifndef N
#define N 23
#endif
static char grid[9][14] = {
    "#############",
    "#     #     #",
    "# # # # # # #",
    "#           #",
    "# # ### # # #",
    "#     k     #",
    "# # # # ###D#",
    "#       #E  #",
    "#############",
};

int main(void) {
  char moves[N];
  klee_make_symbolic(moves, sizeof moves, "moves");
  int row = 1, column = 1, has_key = 0;
  for (int i = 0; i < N; i++) {
    grid[row][column] = '.';
    switch (moves[i]) {
    case 'n': row--; break;
    case 's': row++; break;
    case 'w': column--; break;
    case 'e': column++; break;
    default: return 1;
    }
    char cell = grid[row][column];
    if (cell == '#' || cell == '.') return 2;
    if (cell == 'D' && !has_key) return 3;
    if (cell == 'k') has_key = 1;
    assert(cell != 'E');
  }
  return 0;
}
