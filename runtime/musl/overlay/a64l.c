/* musl's a64l, except that the result has no sign, as in glibc. */
#include <stdlib.h>

#define a64l __musl_a64l
#pragma clang diagnostic ignored "-Wshift-op-parentheses"
#include <misc/a64l.c>
#undef a64l

long a64l(const char *text) { return (uint32_t)__musl_a64l(text); }
