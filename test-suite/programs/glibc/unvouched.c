// complete: no
// paths: 3
// each-klee: | --optimize
// stderr: unvouched.c:16: strfmon is not known to behave as glibc's
// stderr: unvouched.c:19: cuserid is not known to behave as glibc's
// A call of a function that no test compares with glibc's is a loss, also through a pointer.
#define _GNU_SOURCE
#include <klee/klee.h>
#include <monetary.h>
#include <stdio.h>

int main(void) {
  char text[32], *(*volatile name_user)(char *) = cuserid;
  switch (klee_range(0, 3, "call")) {
  case 0:
    strfmon(text, sizeof text, "%n", 1.5);
    break;
  case 1:
    name_user(text);
  }
}
