// klee: --only-output-states-covering-new
// status: 0
// The inner loop's count of rounds is a step of the outer one.
#include <assert.h>
#include <klee/klee.h>

int main(void) {
  unsigned char width = klee_int("width"), height = klee_int("height");
  unsigned cells = 0;
  for (unsigned y = 0; y < height; y++)
    for (unsigned x = 0; x < width; x++)
      cells++;
  assert(cells == width * height);
}
