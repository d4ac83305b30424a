// klee: --posix-runtime
// args: --sym-files 1 1
// complete: yes
// stdout: written
// A program that only writes does not pay for the rest of the model.
// RUN: grep -q 'define.*@__klee_sys_write(' out/assembly.ll
// RUN: not grep -E 'define.*(socket|find_place|find_entry|mmap|signal|pipe)' out/assembly.ll
#include <unistd.h>

int main(void) { return write(1, "written\n", 8) != 8; }
