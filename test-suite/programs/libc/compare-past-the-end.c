// each-klee: | --libc=klee
// paths: 1
// partial: 1
// complete: yes
// A comparison reads past its object only for the inputs that match all of it.
#include <klee/klee.h>
#include <string.h>

int main(void) {
  char word[3];
  klee_make_symbolic(word, sizeof word, "word");
  return !strcmp(word, "abcd"); //~ ptr
}

// RUN: ktest-tool $(ls out/*.ptr.err | sed s/ptr.err/ktest/) | %check
// CHECK: b'abc'
