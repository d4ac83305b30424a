/* musl's sysconf, for the values that come from the POSIX model; see glibc/limits.c. */
#include <unistd.h>

#define sysconf __musl_sysconf
#pragma clang diagnostic ignored "-Wsign-compare"
#include <conf/sysconf.c>
