// klee: --only-output-states-covering-new
// status: 2
// The output is one byte short, which shows only if all 64 characters are escaped.
#include <klee/klee.h>

int main(void) {
  char in[64], out[127];
  klee_make_symbolic(in, sizeof in, "in");
  int used = 0;
  for (int i = 0; i < 64; i++) {
    if (in[i] == '"' || in[i] == '\\') out[used++] = '\\';
    out[used++] = in[i]; //~ ptr
  }
}
