// paths: 1
// complete: no
// cflags: -m32 -fno-builtin
// stdout: 2.72
// stderr: inexact-math.c:10: exp may round otherwise than glibc's
// The host's libm is not that of i386, so even a concrete operand is a loss.
#include <math.h>
#include <stdio.h>

int main(void) { printf("%.2f\n", exp(1)); }
