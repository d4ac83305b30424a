// status: 2
// A sanitizer sees nothing that glibc formats for itself, so --confirm has to show it these arguments.
#include <err.h>
#include <error.h>
#include <klee/klee.h>
#include <syslog.h>

int main(void) {
  char unterminated[4] = "name";
  switch (klee_range(0, 4, "function")) {
  case 0: error(1, 0, "%s", unterminated); //~ ptr
  case 1: errx(1, "%s", unterminated); //~ ptr
  case 2: warn("%s", unterminated); //~ ptr
  default: error(0, 0, "%.4s", unterminated);
  }
  return 0;
}
