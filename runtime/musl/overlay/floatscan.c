/* musl's reading of floats, except that text that is no number leaves errno alone. */
#include <errno.h>

#undef EINVAL
#define EINVAL errno
#include <internal/floatscan.c>
