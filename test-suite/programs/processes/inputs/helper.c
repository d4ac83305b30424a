#include <assert.h>
#include <stdlib.h>

int level = 1;

__attribute__((constructor)) static void raise_level(void) { level++; }

int main(int argc, char **argv) {
  assert(argv[1][0] != '!');
  return level + atoi(getenv("BONUS"));
}
