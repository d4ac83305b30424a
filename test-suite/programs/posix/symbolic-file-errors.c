// klee: --posix-runtime
// args: --sym-files 1 1 --sym-file-errors
// paths: 1
// complete: yes
// On request, opening and reading also explore the files for which they fail.
#include "inputs/check.h"

int main(void) {
  char byte;
  int file = open("A", O_RDONLY);
  if (file < 0) {
    assert(errno != EACCES); //~ assert
    assert(errno != ENXIO);  //~ assert
  }
  assert(read(file, &byte, 1) == 1); //~ assert
}
