// errors: exec
// complete: no
// stderr: getcontext
// A function that cannot work is named, and not called natively.
#include <ucontext.h>

int main(void) {
  ucontext_t context;
  return getcontext(&context);
}
