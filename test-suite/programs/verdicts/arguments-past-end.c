// klee: --sym-arg 4 --sym-env MODE 2
// status: 2
// no-replay: natively the next string follows, so no sanitizer sees it
// Reads past a terminator are found inside library functions too.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int main(int argc, char **argv) {
  switch (argv[1][0]) {
  case 'a': return strcmp(argv[1] + 2, "x"); //~ ptr
  case 'b': return atoi(argv[1] + 2); //~ ptr
  case 'c': return memcmp(argv[1], "cde", 3); //~ ptr
  case 'd': return printf("%s", argv[1] + 2); //~ ptr
  case 'e': return getenv("MODE")[1]; //~ ptr
  }
  return 0;
}
